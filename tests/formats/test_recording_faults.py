"""Damaged recordings, and the limits."""

import gzip

import pytest

from pirtrack.errors import InputError

YEAR = 365 * 86_400
TIMES = [k / 50 for k in range(40)]


def samples(times):
    return "time,s1\n" + "".join(f"{time},500\n" for time in times)


def times(found):
    return [time for time, _ in found.signals["s1"]]


@pytest.mark.parametrize("off", [-3 * YEAR, 600, 3 * YEAR])
@pytest.mark.parametrize("place", [0, 1, 20, 37])
@pytest.mark.parametrize("count", [1, 2])
def test_stray_times_cost_only_their_own_lines(read, off, place, count):
    found = read(samples([*TIMES[:place], *[off] * count, *TIMES[place:]]))
    assert times(found) == TIMES
    assert [warning.split(": ")[1] for warning in found.warnings] == [f"line {place + 2 + k}" for k in range(count)]


def test_a_last_time_years_ahead_does_not_stretch_the_recording(read):
    assert read(samples([*TIMES, YEAR])).end == TIMES[-1]


def test_a_history_drops_its_stray_times_too(read):
    rows = "".join(
        f"pir,off,{year}-03-14T12:00:{k:02}Z\n" for k, year in enumerate([2026, 2062, 2026, 1970, 2026, 2026])
    )
    found = read("entity_id,state,last_changed\n" + rows)
    assert [time % 60 for time, _, _ in found.events] == [0, 2, 4, 5]
    assert len(found.warnings) == 2


def test_a_real_gap_is_kept(read):
    both = [*TIMES, *(time + 86_400 for time in TIMES)]
    assert (times(found := read(samples(both))), found.warnings) == (both, [])


def test_a_small_step_back_is_no_step(read):
    found = read(samples([0, 0.04, 0.02, 0.06]))
    assert times(found) == [0, 0.04, 0.04, 0.06]
    assert "taken as equal" in found.warnings[0]


@pytest.mark.parametrize("last", ["0.8", "0.8,5", "0.8,50"])
def test_a_last_line_cut_short_is_not_a_sample(read, last):
    found = read(samples(TIMES) + last)
    assert found.signals["s1"] == [(time, 500) for time in TIMES]
    assert "line 42: skipped" in found.warnings[0]


def test_unreadable_lines_are_named_and_then_counted(read):
    found = read(samples(TIMES[:20]) + "0.4,5,0.42,500\n0.4,inf\n" + "rebooting\n" * 6 + samples(TIMES[20:])[8:])
    assert times(found) == TIMES
    assert found.warnings[0] == "a.csv: line 22: skipped: has 4 cells, and the header 2"
    assert found.warnings[-1] == "a.csv: skipped 3 more like these"


def test_one_slow_column_does_not_cost_the_others(read):
    found = read("time,s1,heat\n" + "".join(f"{k / 10},500,{'' if k % 10 else 21}\n" for k in range(100)))
    assert len(times(found)) == 100 and "'heat' has times in steps of 1 s" in found.warnings[0]


def test_a_comma_that_may_mark_thousands_is_not_guessed(read):
    found = read('time,s1\n0,2\n1,"1,002"\n')
    assert found.signals == {"s1": [(0, 2)]}
    assert "may have decimals or thousands" in found.warnings[0]


REFUSED = {
    "is empty": "\n\n",
    "has no readings": "time,s1\n",
    "not UTF-8": samples(TIMES).encode("utf-16"),
    "line 1: is not UTF-8": "time,Küche\n0,1\n".encode("cp1252"),
    "damaged or cut short": gzip.compress(samples(TIMES).encode())[:-12],
    "no header above them": "2026-03-14 12:00:00.1,512\n",
    "is no table": "Dear diary,\nnobody came.\n",
    "has no column 'last_changed'": "entity_id,state\npir,on\n",
    "--time-column or --rate": "tick,s1\n0,1\n",
    "two columns for 's1'": "time,s1,s1\n0,1,2\n",
    "line 3: is a second header, in another order": "time,s1,s2\n0,1,2\ntime,s2,s1\n0.1,2,1\n",
    "sort the rows oldest first": samples([k / 50 for k in (*range(500, 999), *range(400))]),
    "line 302: time goes back by 5.98 s": samples([k % 300 / 50 for k in range(600)]),
    "line 42: time leaps by 365 days": samples([*TIMES, *(time + YEAR for time in TIMES)]),
    "steps of 1 s": samples([k // 50 for k in range(600)]),
    "steps of 0.25 s, and analog sensors need 5 to 1000": samples([k / 4 for k in range(600)]),
    "5 to 1000 samples a second": samples([k / 2000 for k in range(600)]),
    "longer than 1,000,000 characters": gzip.compress(b"0" * 20_000_000, 1),
    "more than 10,000 columns": "time," + ",".join(f"s{k}" for k in range(10_001)) + "\n" + "0," * 10_001 + "0\n",
    "more than 256 labels": "".join(f"12:00:00.000 -> s{k}:1\n" for k in range(300)),
    "more than 20,000 sensors": "".join(f"2026-03-14 12:00:00 M{k} ON\n" for k in range(20_001)),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(read, cause):
    with pytest.raises(InputError, match=r"^\S+a\.csv: .*") as error:
        read(REFUSED[cause])
    assert cause in str(error.value)
