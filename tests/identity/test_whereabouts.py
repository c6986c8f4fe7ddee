"""Names among on/off sensors, told as firings and as walks whose evidence is given."""

from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import names as benchmark
from benchmarks._households import building, unmeasured
from benchmarks.real_homes import frame_at
from pirtrack import Event, Readings, Signal, Site, Tracker
from pirtrack.formats.gallery import Gallery
from pirtrack.formats.merging import divided
from pirtrack.identity.naming import Namer

NAMES = ["Ada", "Ben", "Cy"]
HOUR = 3600


def watched(site, room):
    who = {"id": "who", "kind": "analog", "room": room, "position": (0, 0, 1), "heading": 0}
    return Site(room=site.rooms, door=site.doors, sensor=[*site.sensors, who])


DOORS = [("hall", "outside"), ("hall", "living"), ("hall", "landing"), ("landing", "bed"), ("landing", "study")]
FLAT = watched(unmeasured([*DOORS, ("living", "kitchen")], contact=True), "hall")


class Story:
    def __init__(self, site=FLAT):
        self.site, self.motion, self.passes = site, [], {}

    def walks(self, name, start, *rooms):
        for step, room in enumerate(rooms):
            self.motion += [(room, start + 4 * step + lag) for lag in ((2,) if room == "door" else (0, 3))]
            if room == self.site.sensors[-1].room:
                self.passes[start + 4 * step + 2] = name
        return self

    def sits(self, room, start, end):
        times = start + np.cumsum(np.random.default_rng([start, len(self.motion)]).uniform(8, 60, 1000))
        self.motion += [(room, time) for time in times[times < end].tolist()]
        return self

    def readings(self, until):
        events = []
        for sensor in sorted({sensor for sensor, _ in self.motion}):
            times = np.sort([time for own, time in self.motion if own == sensor])
            events += [Event(time, sensor, True) for time in times[np.diff(times, prepend=-9) > 5].tolist()]
            events += [Event(time + 5, sensor, False) for time in times[np.diff(times, append=1e9) > 5].tolist()]
        times = np.arange(0, max(self.passes, default=0) + 20, 0.05)
        swings = sum(100 * np.sin(10 * times) * (np.abs(times - middle) < 2) for middle in self.passes)
        signal = Signal(times, np.random.default_rng(0).normal(500 + swings, 1, len(times)))
        return Readings({"who": signal}, sorted(events), until)

    def evidence(self, walk):
        walker = self.passes[min(self.passes, key=lambda middle: abs(middle - walk.start - 2))]
        return {name: 4.0 if name == walker else -5.0 for name in NAMES}

    def named(self, *chunks):
        tracker, namer = Tracker(self.site), Namer(self.site, Gallery())
        namer.use(SimpleNamespace(names=NAMES, sensors={"who"}, evidence=self.evidence))
        return [frame for chunk in chunks for frame in namer.update(chunk, tracker.update(chunk))]

    def shown(self, *times):
        frames = self.named(self.readings(times[-1] + 10))
        return [{p.name: p.room for p in frame_at(frames, time).people if p.name} for time in times]


def home(*who_and_where):
    """They come in a minute apart, each to their room, and sit there until 600 s."""
    story = Story()
    for number, (name, *rooms) in enumerate(who_and_where):
        story.walks(name, 20 + 60 * number, "door", "hall", *rooms).sits(rooms[-1], 40 + 60 * number, 600)
    return story


def test_names_follow_people_to_their_rooms():
    story = home(("Ada", "landing", "study"), ("Ben", "living"), ("visitor", "landing", "bed"))
    story.walks("Ben", 600, "living", "kitchen").sits("kitchen", 610, 900).sits("study", 600, 900)
    story.walks("visitor", 700, "bed", "landing", "hall", "living").sits("living", 715, 900)
    before, after = story.shown(590, 890)
    assert before == {"Ada": "study", "Ben": "living"}
    assert after == before | {"Ben": "kitchen", "stranger": "living"}


def test_two_who_part_are_unsure_until_a_walk_of_one_settles_both():
    story = home(("Ada", "living"), ("Ben", "living"))
    story.walks("Ben", 600, "living", "kitchen").sits("kitchen", 610, 1200).sits("living", 600, 900)
    story.walks("Ada", 900, "living", "hall", "landing", "bed").sits("bed", 915, 1200)
    assert story.shown(590, 890, 1190) == [{"Ada": "living", "Ben": "living"}, {}, {"Ada": "bed", "Ben": "kitchen"}]


def test_a_name_lasts_through_a_still_night():
    assert home(("Ada", "landing", "bed")).shown(9 * HOUR) == [{"Ada": "bed"}]


def test_whoever_comes_in_next_does_not_get_the_name_of_one_who_left():
    story = home(("Ada", "living")).walks("Ada", 600, "living", "hall", "door")
    story.walks(None, 900, "door", "hall", "living").sits("living", 910, 1200)
    del story.passes[906]
    assert story.shown(590, 1190) == [{"Ada": "living"}, {}]


def test_a_chattering_sensor_draws_no_name_away():
    story = home(("Ada", "living"))
    story.motion += [("kitchen", 300 + 9 * beat) for beat in range(200)]
    assert story.sits("living", 600, 2000).shown(1990)[0].get("Ada") != "kitchen"


def test_a_large_building_has_names_near_its_sensor():
    story = Story(watched(building(100), "corridor0")).walks("Ada", 20, "corridor0", "corridor1", "room1.3")
    assert story.sits("room1.3", 30, 200).walks(None, 100, "corridor99", "room99.1").shown(190) == [{"Ada": "room1.3"}]


TRIPS = st.tuples(
    st.sampled_from([*NAMES, "visitor"]), st.lists(st.sampled_from([*FLAT.room_named, "door"]), max_size=4)
)


@settings(max_examples=25)
@given(st.lists(TRIPS, min_size=3, max_size=10), st.lists(st.floats(0, 250), max_size=12))
def test_a_name_is_never_in_two_places_and_chunks_change_nothing(trips, cuts):
    story = Story()
    for number, (name, rooms) in enumerate(trips):
        story.walks(name, 10 + 19 * number, *rooms)
    rest, chunks = story.readings(300), []
    frames = story.named(rest)
    for cut in sorted(cuts):
        chunk, rest = divided(rest, cut)
        chunks.append(chunk)
    assert story.named(*chunks, rest) == frames
    assert all(first.time < second.time for first, second in pairwise(frames))
    for frame in frames:
        shown = [person.name for person in frame.people if person.name in NAMES]
        assert len(shown) == len(set(shown))


@pytest.mark.parametrize(("at_home", "right"), [(2, 0.5), (4, 0.25)])
def test_a_simulated_restless_hour(at_home, right):
    counts = benchmark.one_run(0, HOUR, at_home, benchmark.restless)
    assert counts["right name"] > right * counts["people"] > 5 * counts["wrong name"]
