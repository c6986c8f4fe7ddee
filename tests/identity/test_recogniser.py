from dataclasses import replace

import numpy as np
import pytest

from pirtrack.evaluation.enrolment import review_of
from pirtrack.formats.gallery import Gallery
from pirtrack.identity.gait import GaitModel
from pirtrack.identity.recogniser import Recogniser
from pirtrack.readings import Readings, Signal
from pirtrack.signal.walks import find_walks
from pirtrack.simulation.corridor import Conditions, Corridor
from pirtrack.walk import STRANGER, UNKNOWN


def share(recogniser, readings, name):
    return np.mean([recogniser.identify(walk).name == name for walk in find_walks([readings])])


def test_people_are_named_at_any_speed_and_strangers_are_not(household):
    for name, readings in household.later.items():
        assert share(household.recogniser, readings, name) >= 0.8, name


def test_one_person_is_enough(household):
    alone = Recogniser(Gallery({"Ada": household.gallery.people["Ada"]}))
    assert share(alone, household.later["Ada"], "Ada") >= 0.8
    assert share(alone, household.later[STRANGER], STRANGER) >= 0.8


def test_two_together_are_unknown_and_no_strangers(household):
    names = [household.recogniser.identify(walk).name for walk in find_walks([household.pairs])]
    assert set(names) <= {UNKNOWN, STRANGER} and names.count(UNKNOWN) >= 9


def test_a_third_person_does_not_spoil_the_others():
    """Two metres from the sensor, people and paths differ enough to pass for more routes."""
    corridor = Corridor(30, distance=2)
    people = [corridor.pedestrian(name) for name in "abc"]
    enrolled = {who.name: list(find_walks([corridor.record(corridor.careless(who, 20))[0]])) for who in people}
    two, three = (Recogniser(Gallery({name: enrolled[name] for name in names})) for names in ("ab", "abc"))
    for who in people[:2]:
        later = corridor.record(corridor.careless(who, 16))[0]
        assert share(three, later, who.name) >= max(share(two, later, who.name), 0.8)


def test_whoever_is_seldom_recognised_is_not_ready(household):
    ada = household.gallery.people["Ada"]
    review = review_of(Recogniser(Gallery({"Ada": ada, "Twin": ada})))["Twin"]
    assert (review.needed, review.ready) == (0, False)


def test_caution_rejects_more(household):
    shares = [share(Recogniser(household.gallery, c), household.later["Ben"], STRANGER) for c in (0.1, 0.999)]
    assert shares == [0, 1]


def test_another_rate_and_resting_level_give_the_same_names(household):
    times, values = household.later["Cy"].signals["s1"]
    fast = np.arange(0, times[-1], 1 / 400)
    for signal in (Signal(times[::2], values[::2] + 40), Signal(fast + 1.8e9, np.interp(fast, times, values))):
        assert share(household.recogniser, Readings({"s1": signal}), "Cy") >= 0.8


def test_the_planted_stride_and_warmth_are_measured():
    corridor = Corridor(5)
    who = corridor.pedestrian("a")
    other = who._replace(body=replace(who.body, stride=who.body.stride * 1.15))
    recordings = [
        corridor.record(corridor.habitual(person, 18), conditions)[0]
        for person, conditions in ((who, Conditions()), (other, Conditions()), (who, Conditions(room_c=24)))
    ]
    signals = [[walk.signals["s1"] for walk in find_walks([readings])] for readings in recordings]
    model = GaitModel([signal for own in signals for signal in own])
    usual, long, warm = (np.median([model.measure(signal).traits for signal in own], axis=0) for own in signals)
    assert len(model.templates) == 2
    assert np.exp(usual - long)[0] == pytest.approx(1.15, abs=0.05)
    assert np.exp(warm - usual)[1] == pytest.approx(9 / 12, abs=0.03)


def test_a_second_sensor_counts_and_may_be_missing():
    corridor = Corridor(1, sensors=2)
    people = [corridor.pedestrian(name) for name in "ab"]
    walks = {who.name: list(find_walks([corridor.record(corridor.careless(who, 16))[0]])) for who in people}
    walk = walks["a"].pop()
    recogniser = Recogniser(Gallery(walks))
    each = [recogniser.evidence(walk._replace(signals={id: walk.signals[id]}))["a"] for id in ("s1", "s2")]
    assert min(each) < recogniser.evidence(walk)["a"] < max(each)
    assert recogniser.evidence(walk._replace(signals={"s9": walk.signals["s1"]})) is None


def test_review_asks_for_walks_and_finds_who_is_confused(household):
    ada, ben, cy = household.gallery.people.values()
    twin = list(find_walks([household.later["Ada"]]))
    reviews = review_of(Recogniser(Gallery({"Ada": ada, "Twin": twin, "Ben": ben[::2] * 2, "Cy": cy[:2]})))
    assert [review.needed for review in reviews.values()] == [0, 10, 5, 18]
    assert list(reviews["Twin"].confused_with) == ["Ada"] and not reviews["Ben"].confused_with
    assert reviews["Cy"].recognised is None


@pytest.mark.parametrize("count", [0, 1, 3, 4])
def test_a_small_gallery_is_no_error(household, count):
    walks = household.gallery.people["Ada"]
    recogniser = Recogniser(Gallery({"Ada": walks[:count]} if count else {}))
    assert bool(recogniser.names) == (count >= 3) and 0 <= recogniser.identify(walks[10]).confidence <= 1
    assert not any(review.ready for review in review_of(recogniser).values())
