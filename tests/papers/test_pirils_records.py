import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pirtrack import Frame, Person, Readings, Signal, load_site
from pirtrack.formats.merging import divided
from pirtrack.papers.pirils.records import OFF_CELLS, Segmenter, labelled

SITE = load_site("ceiling")


def clock_signal(times, sensors=("s1", "s2", "s3", "s4")):
    """Each value is its own time."""
    return Readings(dict.fromkeys(sensors, Signal(times, times)))


def cut(*chunks):
    segmenter = Segmenter(["s1", "s2"])
    return [record for chunk in (*chunks, Readings(until=math.inf)) for record in segmenter.update(chunk, chunk.end)]


@pytest.mark.parametrize("rate", [10, 50, 333])
def test_any_rate_gives_records_of_256_samples_at_50_hz(rate):
    records = cut(clock_signal(7 + np.arange(12 * rate) / rate))
    assert [record.end for record in records] == [12.1, 17.22]
    assert records[1].samples[:, 0] == pytest.approx(12.12 + np.arange(256) / 50, abs=1 / rate)


def test_a_gap_of_years_is_skipped_and_a_silent_sensor_is_marked():
    records = cut(clock_signal(np.r_[np.arange(300) / 50, 1e9 + np.arange(256) / 50], ["s1"]))
    assert [record.end for record in records] == [5.1, 1e9 + 5.1]
    assert np.isnan(records[0].samples).sum(axis=0).tolist() == [0, 256]


@given(st.lists(st.floats(0, 20) | st.just(5.1), max_size=6))
def test_chunking_changes_no_record(cuts):
    rng = np.random.default_rng(0)
    times = np.r_[0, np.sort(rng.uniform(0, 20, 900).round(2)), 20]
    whole = Readings({"s1": Signal(times, rng.random(902)), "s2": Signal(times[::3], rng.random(301))})
    chunks = [whole]
    for time in sorted(cuts):
        chunks[-1:] = divided(chunks[-1], time)
    for one, other in zip(cut(whole), cut(*chunks), strict=True):
        np.testing.assert_equal(tuple(one), tuple(other))


def at(time, *cells):
    places = [SITE.zones[cell].shape.centroid.coords[0] if cell >= 0 else (9, 9) for cell in cells]
    return Frame(time, tuple(Person(track, *place) for track, place in enumerate(places, 1)))


def labels(truth):
    found = labelled(SITE, "room", clock_signal(np.arange(3000) / 50), truth)
    return [(round(record.samples[0, 0], 2), cells) for record, cells in found]


def test_records_start_when_a_stay_does():
    truth = [at(3, 0, 8), at(15, 2, 2), at(21), at(27.5, 1, -1), at(33, 5)]
    assert labels(truth) == [(3, [0, 8]), (8.12, [0, 8]), (15, [2, 2]), (21, []), (27.5, [1, OFF_CELLS]), (33, [5])]


def test_someone_who_walks_on_is_labelled_with_the_cell_of_most_of_the_record():
    assert labels([at(0, 0), at(1, 1), at(4, 2), at(6, 3), at(9, 4), at(11, 5)])[:2] == [(0, [1]), (5.12, [3])]
