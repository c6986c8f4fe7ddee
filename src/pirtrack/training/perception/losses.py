"""How wrong the network's answers are."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, logsigmoid, smooth_l1_loss

from pirtrack.training.perception.network import Answer
from pirtrack.training.perception.scenes import MOVING_M_PER_S

WEIGHTS = {"place": 1.0, "velocity": 1.0, "stirring": 0.3, "marks": 0.25, "count": 1.5, "moving": 0.4, "crossing": 2.0}
_MARK_WEIGHTS = torch.tensor([1.0, 0.3, 3, 3])


def losses(
    answer: Answer,
    shape: tuple[int, int],
    walkable: Tensor,
    present: Tensor,
    places: Tensor,
    velocities: Tensor,
    crossings: Tensor,
) -> dict[str, Tensor]:
    """Every tensor but `walkable` starts (batch, step). The place loss is in nats a person, less a blind guess's."""
    rows, columns = shape
    limit = torch.tensor([columns, rows])
    density, cell_velocity, cell_stirring = answer.by_cell.split([4, 2, 1], dim=-1)
    log_density = (density + 30 * (walkable[:, None] - 1)).flatten(2).log_softmax(dim=2)
    # Each person is shared among the four nearest points, so that the density's mean is finer than its grid.
    fine = torch.minimum((2 * places - 0.5).clamp(min=0), 2 * limit - 1.001)
    corners = torch.tensor([[0, 0], [1, 0], [0, 1], [1, 1]])
    x, y = (fine.long()[..., None, :] + corners).unbind(-1)
    points = (y // 2 * columns + x // 2) * 4 + y % 2 * 2 + x % 2
    shares = (1 - (fine.frac()[..., None, :] - corners).abs()).prod(-1)
    shares = shares * walkable.flatten(1).gather(1, points.flatten(1)).view_as(points)
    surprise = -(log_density.gather(2, points.flatten(2)).view_as(points) * shares).sum(-1)
    surprise = surprise - walkable.sum((1, 2)).log()[:, None, None] * shares.sum(-1)

    x, y = torch.minimum(places.clamp(min=0), limit - 0.001).long().unbind(-1)
    cell = y * columns + x
    moving = (velocities.norm(dim=-1) > MOVING_M_PER_S) * present
    velocity = cell_velocity.gather(2, cell[..., None].expand_as(velocities))
    weight = present / present.sum(-1, keepdim=True).clamp(min=1).sqrt()
    weight = weight / weight.sum().clamp(min=present[..., 0].numel() / 2)
    stirring = binary_cross_entropy_with_logits(cell_stirring[..., 0].gather(2, cell), moving, reduction="none")
    marked = torch.cat([torch.stack([present - moving, moving], dim=-1), crossings], dim=-1)
    found = logsigmoid(answer.marks.gather(2, cell[..., None].expand_as(marked)))
    poisson = answer.marks.sigmoid().sum(2) - (marked * found).sum(2)
    return {
        "place": (surprise * weight).sum(),
        "velocity": (smooth_l1_loss(velocity, velocities, beta=0.3, reduction="none").sum(-1) * weight).sum(),
        "stirring": (stirring * weight).sum(),
        "marks": (poisson @ _MARK_WEIGHTS).mean(),
        "count": cross_entropy(answer.people.flatten(0, 1), present.sum(-1).long().flatten()),
        "moving": cross_entropy(answer.moving.flatten(0, 1), moving.sum(-1).long().flatten()),
        "crossing": binary_cross_entropy_with_logits(answer.crossing, crossings.amax(2)),
    }
