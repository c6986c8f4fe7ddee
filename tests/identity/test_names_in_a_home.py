"""Names among on/off sensors, told as tracks with their firings, phones, and walks whose evidence is given."""

import json
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pirtrack import Event, Readings, Signal, Site, Tracker
from pirtrack.errors import InputError
from pirtrack.formats.merging import divided
from pirtrack.frames import Frame, Person
from pirtrack.tracking.association.naming import Namer

NAMES = ["Ada", "Ben", "Cy"]
HOUR = BEDTIME = 3600
ROOMS = ["hall", "living", "kitchen", "landing", "bed", "study"]
DOORS = [("hall", "outside"), ("hall", "living"), ("hall", "landing"), ("landing", "bed"), ("landing", "study")]


def flat(phones=(), **keys):
    return Site(
        room=[{"name": name} for name in ROOMS],
        door=[{"joins": pair} for pair in (*DOORS, ("living", "kitchen"))],
        sensor=[
            *({"id": room, "kind": "binary", "room": room} for room in ROOMS),
            *({"id": name, "kind": "person", "name": name} for name in phones),
            {"id": "who", "kind": "analog", "room": "hall", "position": (0, 0, 1), "heading": 0},
        ],
        **keys,
    )


class Story:
    """Tracks take 4 s for each room on their way. A walker with a name is recognised in the hall.

    A room fires when someone gets up or comes in, and, until bedtime, every 25 s while anyone is there.
    """

    def __init__(self, site=None, enrolled=NAMES):
        self.moves, self.passes, self.events, self.namer = {}, {}, [], Namer(site or flat())
        self.namer.use(SimpleNamespace(names=enrolled, sensors={"who"} if enrolled else set(), evidence=self.evidence))

    def walks(self, track, name, start, *rooms):
        for step, room in enumerate(rooms):
            self.moves.setdefault(start + 4 * step, {})[track] = room
            if room == "hall" and name:
                self.passes[start + 4 * step + 2] = name
        return self

    def phone(self, name, time, home):
        self.events.append(Event(time, name, home))
        return self

    def evidence(self, walk):
        walker = self.passes[min(self.passes, key=lambda middle: abs(middle - walk.start - 2))]
        return None if walker == "unclear" else {name: 4.0 if name == walker else -5.0 for name in NAMES}

    def readings(self, until):
        times = np.arange(0, max(self.passes, default=0) + 20, 0.05)
        swings = sum(100 * np.sin(10 * times) * (np.abs(times - middle) < 2) for middle in self.passes)
        signal = Signal(times, np.random.default_rng(0).normal(500 + swings, 1, len(times)))
        return Readings({"who": signal}, sorted(e for e in (*self.events, *self.firings()) if e.time < until), until)

    def firings(self):
        rooms, motion, off_at = {}, [], {}
        for time in sorted({*self.moves, *range(11, BEDTIME, 25)}):
            moves = self.moves.get(time, {})
            motion += [(time - 2, rooms.get(track)) for track in moves]
            rooms |= moves
            motion += [(time + 7 * (track % 3) * (not moves), room) for track, room in (moves or rooms).items()]
        for time, room in sorted(each for each in motion if each[1]):
            if time > off_at.get(room, -1):
                yield from [Event(off_at[room], room, False)] if room in off_at else []
                yield Event(time, room, True)
            off_at[room] = time + 4.5
        yield from (Event(time, room, False) for room, time in off_at.items())

    def frames(self, until):
        rooms = {}
        for time in sorted({*self.moves, *range(0, until, 50)}):
            rooms |= self.moves.get(time, {})
            yield Frame(time, tuple(Person(track, room=room) for track, room in rooms.items() if room))

    def shown(self, *times):
        frames = self.namer.update(self.readings(times[-1] + 10), list(self.frames(times[-1])))
        return [where([frame for frame in frames if frame.time <= time][-1]) for time in times]


def where(frame):
    return {person.name: person.room for person in frame.people if person.name}


def home(*who_and_where):
    """They come in a minute apart, each to their room."""
    story = Story()
    for track, (name, *rooms) in enumerate(who_and_where, 1):
        story.walks(track, name, 60 * track - 40, "hall", *rooms)
    return story


def test_names_follow_people_to_their_rooms():
    story = home(("Ada", "landing", "study"), ("Ben", "living"), ("visitor", "landing", "bed"))
    story.walks(2, "Ben", 600, "kitchen").walks(3, "visitor", 700, "landing", "hall", "living")
    assert story.shown(890) == [{"Ada": "study", "Ben": "kitchen", "stranger": "living"}]


def test_two_who_part_are_unsure_until_a_walk_of_one_settles_both():
    story = home(("Ada", "living"), ("Ben", "living"))
    story.walks(1, "Ben", 600, "kitchen").walks(2, "Ada", 900, "hall", "landing", "bed")
    assert story.shown(590, 890, 1190) == [{"Ada": "living", "Ben": "living"}, {}, {"Ada": "bed", "Ben": "kitchen"}]


@pytest.mark.parametrize("going_on", [1, 2])
def test_someone_who_passes_through_keeps_their_name_whichever_track_goes_on(going_on):
    story = home(("Ada", "living"), ("Ben", "living")).walks(going_on, None, 88, "kitchen")
    assert story.shown(200) == [{"Ada": "living", "Ben": "kitchen"}]


@pytest.mark.parametrize(("rounds", "expected"), [(0, {}), (4, {"Ben": "bed", "Ada": "landing"})])
def test_habits_tell_who_went_to_their_own_room(rounds, expected):
    story = home(("Ada", "landing"), ("Ben", "landing"))
    for start in range(200, 700 * rounds, 700):
        story.walks(1, "Ada", start, "hall", "landing", "study").walks(1, None, start + 640, "landing")
        story.walks(2, "Ben", start + 20, "hall", "landing", "bed").walks(2, None, start + 660, "landing")
    assert story.walks(1, None, 3100, "bed").shown(3200) == [expected]


def test_a_name_lasts_through_a_night_and_a_lost_track():
    story = home(("Ada", "landing", "bed")).walks(1, None, 4 * HOUR, None).walks(2, None, 4 * HOUR + 300, "bed")
    assert story.shown(9 * HOUR) == [{"Ada": "bed"}]


def test_whoever_comes_in_next_does_not_get_the_name_of_one_who_left():
    story = home(("Ada", "living")).walks(1, "Ada", 600, "hall", None).walks(2, None, 900, "hall", "living")
    assert story.shown(590, 1190) == [{"Ada": "living"}, {}]


def test_a_walk_that_cannot_be_judged_is_no_stranger_and_changes_nothing():
    story = home(("Ada", "living")).walks(1, "unclear", 100, "hall", "landing")
    assert story.shown(200) == [{"Ada": "landing"}]
    assert [sighting.name for sighting in story.namer.sightings()] == ["Ada", None]


def test_a_track_beyond_the_residents_is_no_stranger_until_it_walks_like_one():
    story = home(("Ada", "living"), ("Ben", "landing"), ("Cy", "landing", "bed")).walks(4, None, 300, "hall")
    assert story.shown(400) == [{"Ada": "living", "Ben": "landing", "Cy": "bed"}]


def test_a_name_goes_with_the_firings_where_the_tracks_swap():
    story = home(("Ada", "living"), ("Ben", "landing", "bed"))
    swapped = [
        frame._replace(people=tuple(p._replace(track=3 - p.track) for p in frame.people)) if frame.time > 200 else frame
        for frame in story.frames(400)
    ]
    assert where(story.namer.update(story.readings(410), swapped)[-1]) == {"Ada": "living", "Ben": "bed"}


def test_a_name_is_there_when_the_tracker_finds_someone_whom_it_had_lost():
    story = home(("Ada", "living"), ("Ben", "landing", "bed")).walks(2, None, 200, "landing", "study")
    frames = [f._replace(people=f.people[:1]) if 150 < f.time < 400 else f for f in story.frames(410)]
    assert where(story.namer.update(story.readings(410), frames)[-1]) == {"Ada": "living", "Ben": "study"}


def test_a_sensor_that_the_tracker_does_not_heed_draws_no_sleeper_away():
    story = home(("Ada", "landing", "bed"))
    story.events += [Event(time + lag, "study", not lag) for time in range(4000, 6000, 40) for lag in (0, 5)]
    assert story.shown(5990) == [{"Ada": "bed"}]


def test_a_clear_walk_overrules_one_that_was_mistaken():
    story = home(("Ben", "living")).walks(1, "Ada", 200, "hall", "landing").walks(1, "Ada", 300, "hall", "living")
    assert story.shown(190, 400) == [{"Ben": "living"}, {"Ada": "living"}]


def test_a_crowd_of_guests_does_not_bring_home_someone_who_is_away():
    story = Story(flat(["Ada"]), enrolled=[]).phone("Ada", 0, False)
    for track, room in enumerate(["living", "landing", "living"], 1):
        story.walks(track, None, 100 * track, "hall", room)
    assert story.shown(500, 2000) == [{}, {}]


def test_many_who_cannot_be_told_apart_get_no_names():
    """There are far more ways to deal out these names than hypotheses are kept."""
    names = [f"Person {number}" for number in range(6)]
    story = Story(flat(names), enrolled=[])
    for track, (name, room) in enumerate(zip(names, ["living", "landing", "hall"] * 2, strict=True), 1):
        story.phone(name, 0, True).walks(track, None, 30 * track, "hall", room)
    assert story.shown(300, 900) == [{}, {}]


def test_without_names_frames_pass_as_they_are():
    story = Story(enrolled=[]).walks(1, None, 20, "hall", "living")
    frames = list(story.frames(200))
    assert all(a is b for a, b in zip(story.namer.update(story.readings(210), frames), frames, strict=True))


def couple():
    return Story(flat(NAMES[:2]), enrolled=[]).phone("Ada", 0, False).phone("Ben", 0, False)


def test_phones_name_whoever_came_in_although_they_are_late():
    story = couple().walks(1, None, 1000, "hall", "living").phone("Ben", 1100, True)
    story.walks(2, None, 3000, "hall", "landing", "study").phone("Ada", 3100, True)
    assert story.shown(1050, 1500, 3500) == [{}, {"Ben": "living"}, {"Ben": "living", "Ada": "study"}]


def test_a_phone_that_leaves_tells_who_stayed():
    story = couple().phone("Ada", 90, True).phone("Ben", 95, True)
    story.walks(1, None, 100, "hall", "living").walks(2, None, 102, "hall", "living")
    story.walks(1, None, 1000, "kitchen").walks(2, None, 2000, "hall", None).phone("Ada", 2200, False)
    assert story.shown(900, 1900, 2600) == [{"Ada": "living", "Ben": "living"}, {}, {"Ben": "kitchen"}]


def test_someone_who_comes_while_every_phone_is_away_gets_no_name():
    assert couple().walks(1, None, 1000, "hall", "living").shown(1100, 5000) == [{}, {}]


def test_a_tracker_names_by_phones_unasked():
    events = [Event(0, "Ada", True)]
    times = np.cumsum(np.random.default_rng(0).uniform(10, 90, 20)).tolist()
    events += [Event(time + lag, "living", not lag) for time in times for lag in (0, 5)]
    assert where(list(Tracker(flat(["Ada"], residents=1), people=1).track([Readings(events=events)]))[-1]) == {
        "Ada": "living"
    }


@pytest.mark.parametrize(
    ("right", "after"), [("Ben", {"Ben": "living"}), (None, {}), ("stranger", {"stranger": "living"})]
)
def test_a_correction_shows_at_once_and_outlasts_a_phone_left_behind(right, after):
    story = couple().phone("Ada", 1, True).walks(1, None, 100, "hall", "living")
    assert story.shown(500) == [{"Ada": "living"}]
    story.namer.correct("living", "Ada", right)
    (soon,) = story.namer.update(Readings(until=513), [])
    later = story.namer.update(Readings(until=HOUR), [frame for frame in story.frames(HOUR) if frame.time > 520])
    assert where(soon) == where(later[-1]) == after


def test_a_correction_of_one_of_two_swaps_them():
    story = home(("Ada", "living"), ("Ben", "landing"))
    story.shown(200)
    story.namer.correct("living", "Ada", "Ben")
    after = where(story.namer.update(Readings(until=213), [])[-1])
    assert after["Ben"] == "living" and after.get("Ada") != "living"


@pytest.mark.parametrize(
    ("words", "cause"), [(("bed", "Ada", None), "no Ada to correct"), (("living", "Ada", "ben"), "did you mean 'Ben'")]
)
def test_a_correction_that_fits_nobody_is_refused(words, cause):
    story = home(("Ada", "living"))
    story.shown(100)
    with pytest.raises(InputError, match=cause):
        story.namer.correct(*words)


def test_a_change_of_gallery_keeps_names_and_strangers_and_they_can_still_be_corrected():
    story = home(("Ada", "living"), ("visitor", "landing", "bed"))
    story.walks(2, "visitor", 150, "landing", "hall", "living", "kitchen")
    assert story.shown(300) == [{"Ada": "living", "stranger": "kitchen"}]
    story.namer.use(story.namer.recogniser)
    assert story.namer.update(Readings(until=315), []) == []
    story.namer.correct("kitchen", "stranger", "Cy")
    assert where(story.namer.update(Readings(until=320), [])[-1]) == {"Ada": "living", "Cy": "kitchen"}


def resumed(state, site, room):
    namer, now = Story(site).namer, state["time"] + 20
    namer.restore(state)
    return where(namer.update(Readings(until=now), [Frame(now, (Person(7, room=room),))])[-1])


def test_names_and_habits_follow_a_room_that_is_renamed_during_a_restart():
    story = home(("Ada", "living"))
    story.shown(200)
    state = json.loads(json.dumps(story.namer.state(), allow_nan=False))
    table = json.loads(flat().model_dump_json(by_alias=True, exclude_defaults=True).replace("living", "lounge"))
    table["room"][1]["uid"] = "living"
    namer = Story(site := Site(**table)).namer
    namer.restore(state)
    assert namer.state()["habits"] == state["habits"] != []
    assert resumed(state, site, "lounge") == {"Ada": "lounge"}


def test_the_names_of_the_first_release_are_taken_up():
    state = json.loads(Path(__file__).with_name("names-0.1.0.json").read_text())
    assert resumed(state, flat(), "study") == {"Ada": "study"}


TRIPS = st.tuples(
    st.integers(1, 5), st.sampled_from([*NAMES, "visitor"]), st.lists(st.sampled_from([*ROOMS, None]), max_size=4)
)
PHONES = st.tuples(st.sampled_from(NAMES), st.integers(0, 250), st.booleans())


@settings(max_examples=25)
@given(st.lists(TRIPS, min_size=3, max_size=10), st.lists(PHONES, max_size=5), st.lists(st.floats(0, 250), max_size=12))
def test_a_name_is_never_in_two_places_and_chunks_change_nothing(trips, phones, cuts):
    def named(cuts):
        story, frames = Story(flat(NAMES)), []
        for number, (track, name, rooms) in enumerate(trips):
            story.walks(track, name, 10 + 19 * number, *rooms)
        for phone in phones:
            story.phone(*phone)
        rest = story.readings(300)
        for low, high in pairwise([-1, *sorted(cuts), 300]):
            chunk, rest = divided(rest, high)
            frames += story.namer.update(chunk, [frame for frame in story.frames(290) if low <= frame.time < high])
        return frames

    frames = named([])
    assert named(cuts) == frames
    assert all(first.time < second.time for first, second in pairwise(frames))
    for frame in frames:
        shown = [person.name for person in frame.people if person.name in NAMES]
        assert len(shown) == len(set(shown))
