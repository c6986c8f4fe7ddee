"""Spellings of times, and clocks that jump."""

from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest

from pirtrack.errors import InputError
from pirtrack.formats.clock import Clock
from pirtrack.formats.dates import Dates

MOMENT = datetime(2026, 3, 14, 13, 5, 9, 250_000, tzinfo=UTC).timestamp()


def log(*stamps, header="time"):
    return f"{header};pir\n" + "".join(f"{stamp};off\n" for stamp in stamps)


def times(found):
    return [time for time, _, _ in found.events]


@pytest.mark.parametrize(
    ("stamp", "written"),
    [
        ("2026-03-14 13:05:09.25", "2026-03-14T13:05:09.250"),
        ("2026-03-14T13:05:09.250000000Z", "2026-03-14T13:05:09.250Z"),
        ("2026-03-14T14:05:09.250+01:00", "2026-03-14T14:05:09.250+01:00"),
        ("2026-03-14 07:35:09.250 -0530", "2026-03-14T07:35:09.250-05:30"),
        ("2026/03/14 13:05:09.250 UTC", "2026-03-14T13:05:09.250Z"),
        ("14.03.2026 13:05:09,25", "2026-03-14T13:05:09.250"),
        ("14/03/26 13:05:09.25", "2026-03-14T13:05:09.250"),
        ("3/14/2026 1:05:09.25 PM", "2026-03-14T13:05:09.250"),
        ("Sat, 14 Mar 2026 13:05:09.25 GMT", "2026-03-14T13:05:09.250Z"),
        ("March 14, 2026 at 1:05:09.25 pm", "2026-03-14T13:05:09.250"),
        ("1773493509.25", "1773493509.250"),
        ("1773493509250", "1773493509.250"),
        ("1773493509250000", "1773493509.250"),
    ],
)
def test_spellings_of_one_moment(read, stamp, written):
    found = read(log(stamp))
    assert times(found) == [MOMENT]
    assert found.clock.format(MOMENT) == written


@pytest.mark.parametrize(
    "spelling",
    ["%Y-%m-%dT%H:%M:%S.%fZ", "%-m/%-d/%Y %-I:%M:%S.%f %p", "%d.%m.%y %H:%M:%S,%f", "%a, %d %b %Y %X.%f GMT"],
)
def test_a_column_of_dates_is_read_a_day_at_a_time(read, spelling):
    moments = [datetime(2026, 2, 27, tzinfo=UTC) + timedelta(seconds=311.25 * k) for k in range(1000)]
    with patch.object(Dates, "moment", autospec=True, side_effect=Dates.moment) as one_by_one:
        found = read(log(*(moment.strftime(spelling) for moment in moments)))
    assert times(found) == [moment.timestamp() for moment in moments]
    assert one_by_one.call_count < 100


@pytest.mark.parametrize("stamp", ["03/14/2026 13:00:05 AM", "03/14/2026 01:60:05 AM", "03/32/2026 01:00:05 AM"])
def test_an_impossible_date_costs_only_its_own_line(read, stamp):
    found = read(log("03/14/2026 01:00:00 AM", stamp, "03/14/2026 01:00:10 AM"))
    assert [time % 3600 for time in times(found)] == [0, 10]
    assert "line 3: skipped" in found.warnings[0]


@pytest.mark.parametrize("second", [";-", "[UTC];[on/off]", "2026-03-;off"])
def test_units_or_damage_below_the_header_are_not_taken_for_it(read, second):
    found = read(f"time;pir\n{second}\n2026-03-14 13:05:09.25;off\n")
    assert found.events == [(MOMENT, "pir", False)]
    assert "line 2: skipped" in found.warnings[0]


def test_a_date_and_a_time_in_two_columns(read):
    assert times(read(log("14.03.2026;13:05:09,25", header="Date;Time"))) == [MOMENT]


def test_the_order_of_day_and_month_is_never_guessed(read):
    with pytest.raises(InputError, match="'03/04/2026' may have the day or the month first"):
        read(log("03/04/2026 10:00:00"))
    assert read(log("03/04/2026 10:00:00"), date_order="mdy").events == read(log("2026-03-04 10:00:00")).events
    settled = times(read(log("31/03/2026 23:00:00", "01/04/2026 01:00:00")))
    assert settled[1] - settled[0] == 7200


def test_a_later_date_settles_the_order_of_earlier_ones(read, monkeypatch):
    monkeypatch.setattr("pirtrack.formats.text_file.BLOCK_BYTES", 100)
    days = range(2, 14)
    expected = times(read(log(*(f"2026-03-{day:02} 10:00:00" for day in days))))
    assert times(read(log(*(f"3/{day}/2026 10:00:00 AM" for day in days)))) == expected
    assert times(read(log(*(f"{day}-3-26 10:00:00" for day in days)))) == expected


def test_a_trend_log_may_give_whole_minutes_and_a_zone_by_letters(read):
    found = read(log("14-Mar-26 9:05 AM EDT", "14-Mar-26 1:10 PM EDT"), timezone="America/New_York")
    assert times(found) == [MOMENT - 9.25, MOMENT - 9.25 + 4 * 3600 + 300]
    assert "lack seconds" in found.warnings[0]


def test_newest_first_through_the_end_of_summer_time(read):
    found = read(log(*autumn_night(600)[::-1]), timezone="Europe/Berlin")
    assert [time - found.events[0][0] for time in times(found)] == list(range(0, 12_000, 600))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (log("13:05"), "lack seconds"),
        (log("05:09.3"), "found '05:09.3' under 'time'"),
        (log("2026-03-14 13:05:09 IST"), "write an offset"),
        (log("46095,5452", header="date"), "spreadsheet's day number"),
        (log("46095,5452083333", "46095,5459259259", "46095,75"), "spreadsheet's day number"),
        (log("1,77349E+12"), "rounded by a spreadsheet"),
        (log(1, 2, header="time (min)"), "seconds or milliseconds"),
    ],
)
def test_times_that_cannot_be_used_are_refused(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_time_of_day_passes_midnight(read):
    assert times(read(log("23:59:58.5", "23:59:59.9", "00:00:00.1", "00:10:00.5"))) == [0, 1.4, 1.6, 602]


def test_offsets_may_change_within_a_file(read):
    first, second = times(read(log("2026-10-25T02:59:00+02:00", "2026-10-25T02:01:00+01:00")))
    assert second - first == 120


def autumn_night(step_s):
    """Local times in Berlin, through the hour that comes twice."""
    start = datetime(2026, 10, 25, 1, 30)
    return [start + timedelta(seconds=s - 3600 * (s >= 5400)) for s in range(0, 12_000, step_s)]


def test_the_end_of_summer_time_needs_the_zone(read):
    found = read(log(*autumn_night(20)), timezone="Europe/Berlin")
    assert [time - found.events[0][0] for time in times(found)] == list(range(0, 12_000, 20))
    assert found.clock.format(found.end) == "2026-10-25T03:49:40.000+01:00"
    with pytest.raises(InputError, match=r"line 272: time goes back by 60 min .*--timezone"):
        read(log(*autumn_night(20)))
    with pytest.raises(InputError, match="no time zone 'Berlin'"):
        read(log(*autumn_night(20)), timezone="Berlin")


def test_a_sorted_history_still_notices_the_end_of_summer_time(read):
    history = "entity_id,state,last_changed\n" + "".join(f"pir,off,{stamp}\n" for stamp in autumn_night(600))
    assert "line 11: time goes back" in read(history).warnings[0]
    found = read(history, timezone="Europe/Berlin")
    assert (found.end - found.events[0][0], found.warnings) == (11_400, [])


def test_clocks_write_microseconds_only_where_there_are_any():
    assert [Clock().format(time) for time in (12.3, 12.300004)] == ["12.300", "12.300004"]
    assert Clock(dated=True).format(MOMENT + 0.000001) == "2026-03-14T13:05:09.250001"
