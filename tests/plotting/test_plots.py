from datetime import UTC

import pytest

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.site_file import load_site, site_from_table
from pirtrack.frames import Frame, Person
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


def test_a_sketch_stays_small_and_even():
    times = [frame.time for frame in Sketch(map(Frame, range(10 * MAX_FRAMES))).frames]
    assert len(times) <= 2 * MAX_FRAMES and (times[0], times[-1]) == (0, 10 * MAX_FRAMES - 1)
    assert max(map(int.__sub__, times[1:], times)) <= 16


def test_an_unknown_kind_of_picture_is_refused(tmp_path):
    with pytest.raises(InputError, match="must end in"):
        plot_tracks(load_site("flat"), [], tmp_path / "a.csv")
