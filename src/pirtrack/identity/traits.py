"""From one sensor's measurements of a walk to how much likelier it is from each person than from a stranger.

Traits are Gaussian about each person's means, which are Gaussian about everyone's (probabilistic linear discriminant
analysis). Pace and route shift the traits alike for all. Nobody walks as the stranger: that is the population itself.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from pirtrack.identity.gait import Measured

# Standard deviations of: strides, warmth, misfit, two widths, and the swing at each stride and at each step.
BETWEEN_PEOPLE = np.array([0.12, 0.17, 0.25, 0.045, 0.012, 0.07, 0.085])
"""As the simulator's adults differ. The enrolled people take over as they grow in number."""
BETWEEN_DAYS = np.array([0.01, 0.02, 0.08, 0.005, 0.003, 0.006, 0.005])
"""What one session of enrolment does not show of someone's own scatter."""
CHANGES = (
    (0.7, np.zeros(7)),
    (0.15, np.array([0, 0.25, 0.2, 0, 0, 0, 0])),  # a warmer or colder room, or wind
    (0.1, np.array([0, 0.2, 0.25, 0.015, 0.003, 0.03, 0.03])),  # other clothes
    (0.05, np.array([0.06, 0.1, 0.4, 0.08, 0.05, 0.12, 0.08])),  # a swerve, or an uneven pace
)
"""The chance of each change since enrolment, and what it does."""
OWN_TEMPLATE = np.array([0, 0, 1.5, 0, 0, 0, 0])
"""Enrolled walks fit a template that they made better than the next will: by this, over their number."""
OPTIMISM = 0.5
"""By this much the log ratios come out too high, against simulated strangers."""
TAILS = 12
"""The degrees of freedom of Student's t, which forgives an odd walk."""
_PRIOR_WALKS, _PRIOR_PEOPLE = 4, 6
_SHARED_WALKS = 15
"""In each person's scatter, everyone's counts as this many walks: a careless walker hardly blurs the others."""
_PACE_RIDGE, _ROUTE_RIDGE = 0.005, 0.3


class TraitModel:
    def __init__(self, walks: Mapping[str, Sequence[Measured]], routes: int) -> None:
        self.names, self._routes = list(walks), routes
        traits = [np.array([walk.traits for walk in own]) for own in walks.values()]
        causes = [np.array([self._causes(walk) for walk in own]) for own in walks.values()]
        counts = np.array([len(own) for own in traits])
        # Only what varies within a person can tell the effect of pace or route from the person.
        own_traits, own_causes = (np.vstack([own - own.mean(axis=0) for own in part]) for part in (traits, causes))
        self._doubt = np.linalg.inv(own_causes.T @ own_causes + np.diag([_PACE_RIDGE] + [_ROUTE_RIDGE] * routes))
        self._effects = self._doubt @ own_causes.T @ own_traits
        scatter = own_traits - own_causes @ self._effects
        prior = _PRIOR_WALKS * np.diag((BETWEEN_PEOPLE / 2) ** 2)
        within = (scatter.T @ scatter + prior) / (max(len(scatter) - len(counts) - 2, 0) + _PRIOR_WALKS)
        own_scatters = np.split(scatter, counts.cumsum()[:-1])
        each = [(own.T @ own + _SHARED_WALKS * within) / (len(own) - 1 + _SHARED_WALKS) for own in own_scatters]
        self._within = np.array([*each, within])

        usual_causes = np.array([own.mean(axis=0) for own in causes])
        means = np.array([own.mean(axis=0) for own in traits]) - usual_causes @ self._effects
        centre = means.mean(axis=0)
        between = (means - centre).T @ (means - centre) + _PRIOR_PEOPLE * np.diag(BETWEEN_PEOPLE**2)
        between *= (1 + 1 / len(counts)) / (len(counts) - 1 + _PRIOR_PEOPLE)
        unsure = within / counts[:, None, None]
        pull = between @ np.linalg.inv(between + unsure)
        # The last row of each of these is the stranger's.
        self._means = np.vstack([centre + np.einsum("pij,pj->pi", pull, means - centre), centre])
        self._spreads = np.concatenate([pull @ unsure, between[None]]) + np.diag(BETWEEN_DAYS**2)
        self._usual_causes = np.vstack([usual_causes, usual_causes.mean(axis=0)])
        taken = usual_causes[:, 1:] * counts[:, None]
        self._on_route = taken.sum(axis=0) + 1
        anyone = self._on_route / self._on_route.sum()
        self._route_chances = np.vstack([(taken + _PRIOR_WALKS * anyone) / (counts[:, None] + _PRIOR_WALKS), anyone])

    def _causes(self, walk: Measured) -> np.ndarray:
        return np.array([walk.pace, *np.eye(self._routes)[walk.route]])

    def log_ratios(self, walk: Measured) -> dict[str, float]:
        causes = self._causes(walk)
        gaps, unusual = walk.traits - causes @ self._effects - self._means, causes - self._usual_causes
        reach = 1 + np.einsum("pi,ij,pj->p", unusual, self._doubt, unusual)
        spreads = self._spreads + reach[:, None, None] * self._within
        spreads += np.diag((OWN_TEMPLATE / self._on_route[walk.route]) ** 2)
        changed = (
            spreads + np.array([np.diag(effect**2) for _, effect in CHANGES])[:, None]
        )  # [change, person, trait, trait]
        chances = np.array([chance for chance, _ in CHANGES])[:, None] * self._route_chances[:, walk.route]
        densities = np.logaddexp.reduce(np.log(chances) + _log_student(gaps, changed))
        return dict(zip(self.names, (densities[:-1] - densities[-1] - OPTIMISM).tolist(), strict=True))


def _log_student(gaps: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Up to a constant."""
    distances = (gaps * np.linalg.solve(spreads, gaps[..., None])[..., 0]).sum(axis=-1)
    return -np.linalg.slogdet(spreads)[1] / 2 - (TAILS + gaps.shape[1]) / 2 * np.log1p(distances / TAILS)
