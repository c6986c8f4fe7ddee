import json

import numpy as np
import pytest

from pirtrack.readings import Event
from pirtrack.signal.health import Condition
from pirtrack.signal.switches import Cue, Switch, SwitchMonitor


def firings(starts, lengths=2.0, sensor="a"):
    pairs = zip(starts, np.broadcast_to(lengths, len(starts)), strict=True)
    return [
        Event(float(t), sensor, on) for start, length in pairs for t, on in ((start, True), (start + length, False))
    ]


def faults(events, until):
    """Every change of condition after the first report."""
    return [(change.time, change.condition) for change in SwitchMonitor([Switch("a")]).update(events, until)[1:]]


@pytest.mark.parametrize("period", [6.4, 15, 40])
def test_a_steady_beat_is_chatter_until_it_stops(period):
    (began, first), (ended, second) = faults(firings(period * np.arange(100)), 10_000)
    assert (first, second) == (Condition.CHATTERING, Condition.OK)
    assert (began, ended) == pytest.approx((20 * period, 99 * period + 120))


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("pause_s", [1, 8], ids=["cooking", "sitting"])
def test_the_bursts_and_pauses_of_a_person_are_not(seed, pause_s):
    rng = np.random.default_rng(seed)
    lengths = 2 + rng.lognormal(0.5, 1.2, 300)
    starts = np.cumsum(np.r_[0, lengths[:-1]] + pause_s * rng.lognormal(0, 1, 300))
    assert faults(firings(starts, lengths), starts[-1]) == []


def test_a_sensor_that_stays_on_is_stuck_until_it_goes_off():
    changes = faults([*firings([0, 100, 200]), *firings([300], 5000)], 6000)
    assert changes == [(3900, Condition.STUCK), (5300, Condition.OK)]


@pytest.mark.parametrize("reported", [True, False])
def test_it_is_still_stuck_after_an_outage_or_a_restart(reported):
    monitor, restarted = SwitchMonitor([Switch("a")]), SwitchMonitor([Switch("a")])
    monitor.update([*firings([0]), Event(300, "a", True), Event(5000, "a", None), Event(5010, "a", reported)], 5020)
    restarted.restore("a", json.loads(json.dumps(monitor.state_of("a"))))
    restarted.resume(6000)
    restarted.update([Event(6000, "a", reported)], 6001)
    assert monitor.health()["a"].condition is restarted.health()["a"].condition is Condition.STUCK


def test_a_long_hold_time_is_learned_and_a_busy_room_is_no_fault():
    monitor, restarted = SwitchMonitor([Switch("a")]), SwitchMonitor([Switch("a")])
    lengths = [300, 305, 2000, 301, 400, 300, 36_000]
    assert len(monitor.update(firings(5000 * np.arange(7), lengths), 70_000)) == 1
    restarted.restore("a", json.loads(json.dumps(monitor.state_of("a"))))
    assert restarted.hold(restarted.switches["a"]) == monitor.hold(monitor.switches["a"]) == 300
    assert restarted.health() == monitor.health()


def test_a_firing_counts_at_once_after_an_outage_but_the_state_that_ends_it_does_not():
    events = [Event(time, "a", on) for time, on in enumerate([False, None, True, False, True])]
    assert [time for time, _, cue in SwitchMonitor([Switch("a")]).cues(events, 9) if cue is Cue.ON] == [4]


@pytest.mark.parametrize(("a_day", "expected"), [(100, [Condition.DEAD, Condition.OK]), (1, [])], ids=["bed", "closet"])
def test_days_of_silence_mean_dead_only_for_a_sensor_that_used_to_fire_often(a_day, expected):
    rng = np.random.default_rng(0)
    others = firings(np.cumsum(rng.uniform(10, 300, 3000)), sensor="b")
    events = sorted([*firings(np.sort(rng.uniform(0, 86_400, a_day)), 0.1), *others, Event(5e5, "a", True)])
    changes = SwitchMonitor([Switch("a"), Switch("b")]).update(events, 5e5)
    assert [change.condition for change in changes if change.sensor == "a"][1:] == expected


def test_a_repeated_state_is_no_news():
    events = [Event(time, "a", on) for time, on in enumerate([False, False, True, True, False, False])]
    cues = [(time, cue) for time, _, cue in SwitchMonitor([Switch("a")]).cues(events, 9)]
    assert cues == [(0, Cue.CONDITION), (2, Cue.ON), (4, Cue.OFF)]


@pytest.mark.parametrize("kind", ["contact", "presence", "activity", "person"])
def test_other_kinds_may_stay_on(kind):
    assert len(SwitchMonitor([Switch("a", kind)]).update([Event(0, "a", True)], 1e6)) == 1
