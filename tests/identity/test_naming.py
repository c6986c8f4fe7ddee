import json
from itertools import pairwise

import numpy as np
import pytest

from pirtrack.errors import InputError
from pirtrack.formats.gallery import Gallery
from pirtrack.formats.merging import divided
from pirtrack.frames import Frame, Person
from pirtrack.identity.recogniser import Recogniser
from pirtrack.readings import Readings
from pirtrack.signal.walks import find_walks
from pirtrack.site import Site
from pirtrack.tracking.association.naming import Namer
from pirtrack.walk import STRANGER

SITE = Site(
    room=[{"name": name} for name in ("hall", "den")],
    door=[{"joins": pair} for pair in (("hall", "den"), ("hall", "outside"))],
    sensor=[
        {"id": id, "kind": "analog", "room": "hall", "position": (x, -3, 0.8), "heading": 90}
        for id, x in (("s1", 0), ("s2", 2))
    ],
)


@pytest.fixture
def namer(household):
    def make():
        made = Namer(SITE, Gallery())
        made.use(household.recogniser)
        return made

    return make


def one_pass(household, name):
    readings = household.later[name]
    first, second = list(find_walks([readings]))[:2]
    return divided(readings, second.start - 1)[0], first


def story(walk, then, others=()):
    """Track 1 crosses the hall during the walk. `then` lists who is where, a frame every 10 s after it."""
    times = np.arange(walk.start, walk.end, 0.2)
    crossing = [Frame(time, (Person(1, time - walk.start, 0, "hall", spread=0.2), *others)) for time in times]
    return crossing + [Frame(walk.end + 0.1 + 10 * at, tuple(people)) for at, people in enumerate(then)]


def names(frame):
    return [person.name for person in frame.people]


def hall(*places):
    """Tracks 1, 2, ... at these distances along the hall. None for one that is not there."""
    return [Person(track, x, 0, "hall") for track, x in enumerate(places, 1) if x is not None]


def test_a_walk_names_the_track_that_moved(household, namer):
    readings, walk = one_pass(household, "Ada")
    standing, made = Person(2, 0, 3, "hall", spread=0.2), namer()
    named = made.update(readings, story(walk, [[*hall(6), standing]] * 2, [standing]))
    assert [names(frame) for frame in named[-3:]] == [[None, None], ["Ada", None], ["Ada", None]]
    assert named[-2].time == pytest.approx(walk.end + 2.24)  # a frame of its own, since no other came
    (sighting,) = made.sightings()
    assert (sighting.name, sighting.track, sighting.room) == ("Ada", 1, "hall") and not made.sightings()


@pytest.mark.parametrize(
    ("then", "expected"),
    [
        ([hall(0, 3), hall(0, 0.3), hall(0, 3)], [None, None]),
        ([hall(0, 3), hall(0, 2), hall(0, 3)], ["Ada", None]),
        ([hall(0, 3), hall(None, 3)], [None]),
        ([hall(0), *[[]] * 30, hall(None, 0)], [None]),
    ],
    ids=["brushing past", "keeping apart", "leaving the other", "someone else comes"],
)
def test_in_an_analog_room_a_name_stays_on_its_track_until_a_possible_swap(household, namer, then, expected):
    readings, walk = one_pass(household, "Ada")
    assert names(namer().update(readings, story(walk, then))[-1]) == expected


def test_a_name_outlasts_a_flicker_of_its_track(household, namer):
    readings, walk = one_pass(household, "Ada")
    frames = story(walk, [hall(6), hall(6)])
    frames += [Frame(frames[-1].time + 1), Frame(frames[-1].time + 2, tuple(hall(None, 6)))]
    assert names(namer().update(readings, frames)[-1]) == ["Ada"]


def test_two_tracks_that_pass_together_get_no_name(household, namer):
    readings, walk = one_pass(household, "Ada")
    frames = [f._replace(people=(*f.people, f.people[0]._replace(track=2, y=2))) for f in story(walk, [])]
    made = namer()
    assert not any(name for frame in made.update(readings, frames) for name in names(frame))
    assert [sighting[3:] for sighting in made.sightings()] == [(None, None, None)]


@pytest.mark.parametrize("step", [0.13, 3.0])
def test_live_and_offline_agree(household, namer, step):
    readings, frames = household.later["Ben"], []
    for walk in find_walks([readings]):
        frames += story(walk, [hall(6)])
    whole, made, live, rest = namer().update(readings, frames), namer(), [], readings
    for low, high in pairwise(np.arange(0, readings.end + 2 * step, step)):
        now, rest = divided(rest, high)
        live += made.update(now, [frame for frame in frames if low <= frame.time + 0.5 < high])
    assert live == whole and names(whole[-1]) == ["Ben"]


def restarted(household, namer, down_s):
    """A namer that has taken up Ada's place in the hall, and a function for the names of a track there."""
    readings, walk = one_pass(household, "Ada")
    first, second = namer(), namer()
    first.update(readings, story(walk, [hall(6)]))
    second.restore(json.loads(json.dumps(first.state(), allow_nan=False)))
    now = readings.end + down_s
    return second, lambda: names(second.update(Readings(until=now), [Frame(now, tuple(hall(6)))])[-1])


def test_names_survive_a_restart_and_a_renaming_but_not_forgetting(household, namer):
    second, shown = restarted(household, namer, 10)
    assert shown() == ["Ada"]
    second.use(Recogniser(Gallery({"Eve": household.gallery.people["Ada"]})), {"Ada": "Eve"})
    assert shown() == ["Eve"]
    second.use(Recogniser(Gallery()))
    assert shown() == [None] and "Eve" not in json.dumps(second.state())


@pytest.mark.parametrize("down_s", [86_400, -3600])
def test_names_from_long_ago_or_from_the_future_are_not_taken_up(household, namer, down_s):
    assert restarted(household, namer, down_s)[1]() == [None]


@pytest.mark.parametrize("people", [3, [{"name": "Ada"}], [{"name": "Ada", "room": "hall", "chance": 7}]])
def test_damaged_names_are_refused(namer, people):
    with pytest.raises(InputError, match="damaged"):
        namer().restore({"version": 1, "time": 0, "people": people})


def test_with_nobody_enrolled_walks_are_offered_but_not_judged(household):
    readings, walk = one_pass(household, STRANGER)
    frames, off, listening = story(walk, []), Namer(SITE, Gallery()), Namer(SITE, Gallery(), everywhere=True)
    assert off.update(readings, frames) == listening.update(readings, frames) == frames
    listening.update(Readings(until=readings.end + 5), [])
    assert not off.sightings() and [sighting.name for sighting in listening.sightings()] == [None]
