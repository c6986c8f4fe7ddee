import math
from datetime import datetime

import motmetrics
import numpy as np
import pytest
from stonesoup.measures import Euclidean
from stonesoup.metricgenerator.ospametric import GOSPAMetric
from stonesoup.types.state import State

from pirtrack.evaluation.scores import score, score_stays
from pirtrack.formats.tracks import Stay
from pirtrack.frames import Frame, Person


def in_rooms(time, **rooms):
    return Frame(time, tuple(Person(int(track[1:]), room=room) for track, room in rooms.items()))


def muddled(seed):
    """Three people, and tracks of them that are noisy, lost, made up and renumbered."""
    random, truth, found = np.random.default_rng(seed), [], []
    places, numbers = random.uniform(0, 5, (4, 2)), [1, 2, 3, 4]
    for time in range(60):
        places += random.normal(0, 0.3, places.shape)
        numbers = random.permutation(numbers).tolist() if random.random() < 0.15 else numbers
        seen = places + random.normal(0, 0.6, places.shape)
        truth.append(Frame(time, tuple(Person(k, *places[k]) for k in range(3) if k == 0 or random.random() < 0.9)))
        found.append(Frame(time, tuple(Person(numbers[k], *seen[k]) for k in range(4) if random.random() < 0.75)))
    return truth, found


def test_a_case_worked_by_hand():
    truth = [Frame(t, (Person(1, 0, 0, "a"), Person(2, 5, 0, "b"))) for t in (0, 1, 2)]
    found = [
        Frame(0, (Person(8, 0, 0.3, "a"), Person(9, 5, 0.5, "b"))),
        Frame(0.9, (Person(9, 0, 0.1, "a"),)),  # holds to the end
    ]
    assert score(truth, found) == pytest.approx((1.0 / 4, 1 / 3, 1, 4 / 6, (0.8 + 1.1 + 1.1) / 3, 1, 3))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("cutoff", [1.0, 2.0])
def test_gospa_agrees_with_stone_soup(seed, cutoff):
    judge, (truth, found) = GOSPAMetric(c=cutoff, p=1, measure=Euclidean()), muddled(seed)

    def states(frame):
        return [State([person.x, person.y], datetime(2026, 1, 1)) for person in frame.people]

    theirs = [
        judge.compute_gospa_metric(states(b), states(a))[0].value["distance"] for a, b in zip(truth, found, strict=True)
    ]
    assert score(truth, found, cutoff).gospa == pytest.approx(np.mean(theirs))


@pytest.mark.parametrize("seed", range(5))
def test_identity_switches_agree_with_motmetrics(seed):
    judge, (truth, found) = motmetrics.MOTAccumulator(auto_id=True), muddled(seed)
    for (_, people, *_), (_, tracks, *_) in zip(truth, found, strict=True):
        metres = np.array([[math.dist(a[1:3], b[1:3]) for b in tracks] for a in people])
        judge.update([a.track for a in people], [b.track for b in tracks], np.where(metres <= 2, metres, np.nan))
    theirs = motmetrics.metrics.create().compute(judge, metrics=["num_switches"], return_dataframe=False)
    assert score(truth, found).identity_switches == theirs["num_switches"] > 5


def test_rooms_alone_are_scored_by_time():
    truth = [in_rooms(0, p1="hall"), in_rooms(10, p1="bath"), in_rooms(20), in_rooms(30)]
    found = [in_rooms(0, p1="hall"), in_rooms(14, p2="bath"), in_rooms(20), in_rooms(32, p3="hall"), in_rooms(36)]
    scores = score(truth, found)
    assert (scores.room_accuracy, scores.count_accuracy, scores.identity_switches) == pytest.approx((0.8, 0.9, 1))
    assert math.isnan(scores.mean_error) and math.isnan(scores.gospa)


def test_no_tracks_miss_everyone():
    scores = score([Frame(0, (Person(1, 0, 0, "a"),))], [])
    assert (scores.count_accuracy, scores.room_accuracy, scores.gospa) == (0, 0, 1)


def test_a_diary_judges_only_its_own_person_and_times():
    found = [in_rooms(2, p1="hall", p2="bed"), in_rooms(50, p1="hall", p2="bath")]
    scores = score_stays([Stay(0, 10, "hall"), Stay(45, 55, "bath")], found)
    assert (scores.room_accuracy, scores.occupancy_accuracy, scores.seconds) == pytest.approx((0.65, 0.9, 20))
    assert math.isnan(scores.count_accuracy) and scores.identity_switches == 1
