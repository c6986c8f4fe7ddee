from datetime import UTC

import pytest
from matplotlib.figure import Figure

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.site_file import load_site, site_from_table
from pirtrack.frames import Frame, Person
from pirtrack.plotting.days import DayChart
from pirtrack.plotting.tracks import MAX_FRAMES, Sketch, plot_tracks


def test_paths_are_drawn_on_the_plan(tmp_path):
    frames = [Frame(k, (Person(1, 1 + k / 5, 2, "living", name="Ann"),)) for k in range(10)]
    plot_tracks(load_site("flat"), frames, tmp_path / "a.svg", truth=frames)
    picture = (tmp_path / "a.svg").read_text()
    assert all(f"<!-- {word} -->" in picture for word in ("metres", "sofa", "Ann", "truth"))
    assert "stroke: #0072b2" in picture


@pytest.mark.parametrize("count", [0, 1, 5])
def test_a_site_without_measurements_gets_a_timeline(tmp_path, count):
    site = site_from_table({"room": [{"name": r"$\bad$"}]}, "site")
    frames = [Frame(1.7e9 + k, (Person(1, room=r"$\bad$"),)) for k in range(count)]
    plot_tracks(site, frames, tmp_path / "a.svg", clock=Clock(True, UTC))
    picture = (tmp_path / "a.svg").read_text()
    assert r"$\bad$" in picture and "metres" not in picture


def test_days_have_a_lane_for_each_person_and_a_colour_for_each_room():
    ann, guest = Person(5, room="bedroom", name="Ann"), Person(2, room="hall")
    hours = {0: (), 20: (guest,), 21: (guest, ann._replace(name=None)), 22: (ann,), 31: (), 40: ()}
    chart = DayChart([Frame(3600 * hour, people) for hour, people in hours.items()], Clock(dated=True))
    legend = chart.draw(axes := Figure().subplots())
    assert [entry.get_label() for entry in legend] == ["bedroom, 10 h", "hall, 2 h"]
    corners = sorted(tuple(path.get_extents().extents.round(2)[:3]) for path in axes.collections[0].get_paths())
    assert corners == [(0, 3.2, 7), (20, 1.4, 22), (21, 0.4, 24)]
    assert "From the top: Ann, then anyone else" in axes.get_title("left")


def test_a_sketch_stays_small_and_even():
    times = [frame.time for frame in Sketch(Frame(k, (Person(k),)) for k in range(10 * MAX_FRAMES)).frames]
    assert len(times) <= 2 * MAX_FRAMES and (times[0], times[-1]) == (0, 10 * MAX_FRAMES - 1)
    assert max(map(int.__sub__, times[1:], times)) <= 16


def test_an_unknown_kind_of_picture_is_refused(tmp_path):
    with pytest.raises(InputError, match="must end in"):
        plot_tracks(load_site("flat"), [], tmp_path / "a.csv")
