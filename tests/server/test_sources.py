import json
import threading
from binascii import crc_hqx
from itertools import pairwise
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks._live import Board, eventually, still_inbox
from pirtrack.errors import InputError
from pirtrack.formats.merging import joined
from pirtrack.formats.site_file import load_site
from pirtrack.readings import Event, Readings
from pirtrack.server.clocks import NodeClock
from pirtrack.server.sources import availability, serial_port
from pirtrack.server.sources.broker import Broker
from pirtrack.server.sources.channel import Address
from pirtrack.server.sources.inbox import MAX_UNBOUND, PATIENCE_S
from pirtrack.server.sources.mqtt_sensors import MqttSensors
from pirtrack.server.sources.serial_lines import SerialLines
from pirtrack.site import Site

HALL, KITCHEN = "zigbee2mqtt/Hall motion", "cooker/binary_sensor/motion/state"
BOOT_TEXT = (
    b"\xfe\x80\x00ets Jun  8 2016 00:22:57\r\nrst:0x1 (POWERON_RESET)\r\ns1:9\r\nclk_drv:0,len:1184\r\n115200\r\n"
)


def ceiling_with_nodes():
    site = load_site("ceiling")
    sensors = [
        each.model_copy(update={"topic": f"pirtrack/nodes/{'ab'[n // 2]}"}) for n, each in enumerate(site.sensors)
    ]
    return site.model_copy(update={"sensors": tuple(sensors)})


def listening(site):
    inbox = still_inbox(site)
    sensors = MqttSensors(inbox)
    sensors.use(site)
    return inbox, sensors


def events_after(site, *messages):
    inbox, sensors = listening(site if isinstance(site, Site) else load_site(site))
    for topic, payload, *retained in messages:
        inbox.clock.skip(1)
        if topic is None:
            sensors.connected(payload)
        else:
            sensors.receive(
                topic, (payload if isinstance(payload, str) else json.dumps(payload)).encode(), any(retained)
            )
    return [(event.time, event.sensor, event.on) for event in inbox.take(1000).events]


def test_a_battery_report_that_repeats_occupancy_is_not_motion(home):
    reports = [{"occupancy": True}, {"occupancy": True, "battery": 90}, {"battery": 89}, *[{"occupancy": False}] * 2]
    assert events_after(home, *((HALL, report) for report in reports)) == [(1, "hall", True), (4, "hall", False)]


def test_a_retained_state_is_not_motion_nor_is_its_repeat(home):
    messages = [(KITCHEN, "ON", True), (KITCHEN, "ON"), (KITCHEN, "OFF"), (KITCHEN, "ON", True), (KITCHEN, "OFF")]
    assert events_after(home, *messages, (KITCHEN, "ON")) == [(1, "kitchen", False), (6, "kitchen", True)]


def test_each_make_is_understood(home):
    found = events_after(
        home,
        ("stat/study/RESULT", {"Switch1": {"Action": "ON"}}),
        ("stat/study/RESULT", {"POWER": "OFF"}),
        ("stat/study/RESULT", {"Time": "2026-01-01T00:00:00", "Switch1": "OFF", "Switch2": "ON"}),
        ("zigbee2mqtt/Front door", {"contact": False}),
        (KITCHEN, "on"),
        (KITCHEN, "unavailable"),
    )
    assert [event[1:] for event in found] == [
        *[("study", True), ("study", False), ("door", True), ("kitchen", True), ("kitchen", None)]
    ]


@pytest.mark.parametrize(
    ("gone", "back"),
    [
        ((None, False), (None, True)),
        ((f"{HALL}/availability", {"state": "offline"}), (f"{HALL}/availability", "online")),
        (("zigbee2mqtt/bridge/state", {"state": "offline"}), ("zigbee2mqtt/bridge/state", {"state": "online"})),
    ],
)
def test_a_sensor_that_goes_away_while_on_does_not_stay_on(home, gone, back):
    motion = (HALL, {"occupancy": True})
    assert [on for *_, on in events_after(home, motion, gone, back)] == [True, None, False]


def test_a_bridge_that_comes_back_does_not_revive_a_device_that_is_offline(home):
    messages = [
        (HALL, {"occupancy": True}),
        (f"{HALL}/availability", "offline"),
        ("zigbee2mqtt/bridge/state", "online"),
    ]
    assert [on for *_, on in events_after(home, *messages)] == [True, None]


@pytest.mark.parametrize(
    ("payload", "on"),
    [
        ("\ufeffOn\r\n", True),
        ("0.0", False),
        ({"Occupancy": "ON"}, True),
        ({"motion": 1.0, "samples": 3}, True),
        ({"contact": "open"}, True),
        ({"contact": "closed"}, False),
        ({"contact": "unavailable"}, None),
    ],
)
def test_other_spellings_of_a_state(home, payload, on):
    assert events_after(home, ("zigbee2mqtt/Front door", payload)) == [(1, "door", on)]


def test_the_second_switch_of_a_device_is_not_mixed_with_its_first(home):
    home.write_text(home.read_text().replace('id = "study"', 'id = "study:Switch2"'))
    messages = [("stat/study/RESULT", {switch: {"Action": "ON"}}) for switch in ("Switch1", "Switch2")]
    assert events_after(home, *messages) == [(2, "study:Switch2", True)]


def test_a_topic_that_never_made_sense_or_cannot_be_subscribed_to_is_named(home):
    inbox, sensors = listening(load_site(home))
    sensors.receive(KITCHEN, b"maybe", False)
    (problem,) = inbox.troubles.problems()
    assert KITCHEN in problem and "'maybe' is not on or off" in problem
    sensors.receive(KITCHEN, b"ON", False)
    sensors.receive(KITCHEN, b"stray", False)
    assert not inbox.troubles.problems()
    home.write_text(home.read_text().replace("Hall motion", r"Hall motion\n"))
    assert not [topic for topic in sensors.use(load_site(home)) if "Hall" in topic]
    assert "topic of hall" in inbox.troubles.problems()[0]


def on_topic(topic, kind="binary", sensor="it"):
    where = {"contact": {"room": "hall", "leads_to": "outside"}, "person": {"name": "Ann"}}.get(kind, {"room": "hall"})
    sensors = [{"id": sensor, "kind": kind, "topic": topic, **where}]
    return Site(name="Flat", room=[{"name": "hall"}], door=[{"joins": ["hall", "outside"]}], sensor=sensors)


def states_after(site, *messages):
    return [on for *_, on in events_after(site, *messages)]


ZWAVE = "zwave/hall/notification/endpoint_0/Home_Security/Motion_sensor_status"


@pytest.mark.parametrize(
    ("topic", "kind", "on", "off"),
    [
        ("shellies/door/sensor/state", "contact", "open", "close"),
        ("zigbee2mqtt/front/contact", "contact", "false", "true"),
        (ZWAVE, "binary", {"time": 1, "value": 8}, {"time": 2, "value": 0}),
        (ZWAVE, "binary", "8", "0"),
        ("zwave/hall/48/0/Motion", "binary", {"time": 1, "value": True}, {"time": 2, "value": False}),
        ("zwave/door/113/0/Access_Control/Door_state", "contact", {"value": 22}, {"value": 23}),
        (
            "tele/hub/SENSOR",
            "binary",
            *({"ZbReceived": {"it": {"Occupancy": n}, "b": {"Occupancy": 1}}} for n in (1, 0)),
        ),
        ("tele/hub/SENSOR", "contact", *({"ZbReceived": {"it": {"Contact": n}}} for n in (1, 0))),
        ("z/radar", "presence", {"occupancy": False, "presence": True}, {"occupancy": True, "presence": False}),
        ("ha/media_player/tv/state", "activity", "playing", "paused"),
        ("ha/person/ann/state", "person", "home", "Work"),
    ],
)
def test_on_and_off_as_each_source_says_them(topic, kind, on, off):
    assert states_after(on_topic(topic, kind), (topic, on), (topic, off)) == [True, False]


@pytest.mark.parametrize(("kind", "payload"), [("presence", "on"), ("activity", "playing"), ("person", "home")])
def test_a_retained_state_that_lasts_for_hours_still_holds(kind, payload):
    assert states_after(on_topic("t", kind), ("t", payload, True)) == [True]


def test_what_a_starting_bridge_had_cached_is_not_motion_but_a_change_is(home, monkeypatch):
    online, motion, still = ("zigbee2mqtt/bridge/state", "online"), *((HALL, {"occupancy": on}) for on in (True, False))
    assert states_after(home, online, motion) == [False]
    assert states_after(home, still, online, motion) == [False, True]
    assert states_after(home, motion, ("zigbee2mqtt/bridge/state", "offline"), online, motion) == [True, None, False]
    monkeypatch.setattr(availability, "STARTING_S", 0)
    assert states_after(home, online, motion) == [True]


def test_motion_counts_after_an_outage_in_which_its_off_was_lost(home):
    motion = (HALL, {"occupancy": True})
    assert states_after(home, motion, (None, False), (None, True), motion) == [True, None, False, True]


@pytest.mark.parametrize(
    ("topic", "payload", "notices", "goes"),
    [
        ("z2m/hall", {"occupancy": False}, "z2m/bridge/state", True),
        ("house/zigbee/hall/occupancy", "false", "house/zigbee/bridge/state", True),
        ("stream/binary_sensor/hall/state", "off", "homeassistant/status", True),
        ("esp/binary_sensor/hall/state", "OFF", "homeassistant/status", False),
        ("esp/binary_sensor/hall/state", "OFF", "esp/status", True),
    ],
)
def test_a_sensor_goes_with_its_own_bridge(topic, payload, notices, goes):
    assert states_after(on_topic(topic), (topic, payload), (notices, "offline")) == [False] + [None] * goes


@pytest.mark.parametrize(
    ("payload", "cause"),
    [
        ({"bewegung": 1}, "bewegung"),
        ("TOGGLE", "SwitchMode"),
        ({"Switch1": {"Action": "TOGGLE"}}, "SwitchMode"),
        ({"ZbReceived": {"0x12AB": {"Occupancy": 1}}}, "0x12AB"),
    ],
)
def test_a_topic_that_gives_nothing_usable_says_why(payload, cause):
    inbox, sensors = listening(on_topic("t"))
    sensors.receive("t", json.dumps(payload).encode(), False)
    assert cause in inbox.troubles.problems()[0]


@pytest.mark.parametrize("only_source", [True, False])
def test_sensors_with_no_topic_are_named_unless_another_source_may_have_them(only_source):
    inbox = still_inbox(site := on_topic(None))
    MqttSensors(inbox, only_source).use(site)
    assert ["cannot deliver it" in problem for problem in inbox.troubles.problems()] == [True] * only_source


def test_the_editor_is_offered_real_sensors_of_the_right_kinds_under_ids_of_their_own():
    inbox, sensors = listening(on_topic("t"))
    for name in ("flat_hall_occupancy", "flat_occupancy_2", "hall_occupancy", "front_door", "den_window", "a_battery"):
        sensors.receive(f"ha/binary_sensor/{name}/state", b"on", True)
    for topic in ("zigbee2mqtt/hall/motion", "zigbee2mqtt/den/motion", "loft/binary_sensor/pir/state"):
        sensors.receive(topic, b"ON", True)
    assert {heard.id: heard.kind for heard in inbox.heard()} == {
        **dict.fromkeys(("hall_occupancy", "hall/motion", "den/motion", "loft/pir"), "binary"),
        **dict.fromkeys(("front_door", "den_window"), "contact"),
    }


def test_a_held_stream_waits_so_that_late_changes_keep_their_times(home):
    inbox = still_inbox(load_site(home))
    inbox.clock.skip(1)
    inbox.take(1)
    inbox.hold(1000)
    inbox.clock.skip(49)
    assert inbox.take(50).until == 1
    for time, on in ((20, True), (30, False), (99, True)):
        inbox.put_state(Address("late", "hall"), "binary", on, stale=False, time=time)
    inbox.release()
    assert inbox.take(50).events == [(20, "hall", True), (30, "hall", False), (50, "hall", True)]


def test_a_serial_port_that_gives_nothing_usable_says_why(home, tmp_path, monkeypatch):
    monkeypatch.setattr(serial_port, "SILENCE_S", 0.1)
    inbox, stopping = still_inbox(load_site(home)), threading.Event()
    (port,) = serial_port.serial_ports(inbox, [str(tmp_path / "port")], 115200, 50)
    with Board(tmp_path / "port") as board:
        threading.Thread(target=port, args=(stopping,), daemon=True).start()
        try:
            eventually(lambda: "sends no readings" in str(inbox.troubles.problems()))
            eventually(lambda: board.write(b"pir:1\n") or "sends pir; no sensor" in str(inbox.troubles.problems()))
            eventually(lambda: board.write(b"hall:1\n") or not inbox.troubles.problems())
        finally:
            stopping.set()


def test_a_flood_is_cut_short_but_ends_in_the_right_state(home):
    inbox, sensors = listening(load_site(home))
    for number in range(MAX_UNBOUND + 50):
        sensors.receive(KITCHEN, b"ON", False)
        sensors.receive(KITCHEN, b"OFF", False)
        sensors.receive(f"zigbee2mqtt/{number}", b"ON", False)
    events = inbox.take(1).events
    assert len(events) <= 21 and events[-1].on is False
    assert len(inbox.heard()) == MAX_UNBOUND + 1
    assert inbox.troubles.dropped().keys() == {"changes faster than any sensor", "readings of unknown channels"}


JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["t", "rate", "samples", "s1", "occupancy", "contact", "Switch1", "Action"]), inner
        )
    ),
    max_leaves=8,
)


@given(st.lists(st.binary(max_size=30) | JSON.map(lambda value: json.dumps(value).encode()), max_size=10))
def test_no_message_or_line_breaks_a_source(payloads):
    inbox, sensors = listening(ceiling_with_nodes())
    lines = SerialLines(inbox, "", 50)
    for payload in payloads:
        sensors.receive("pirtrack/nodes/a", payload, False)
        lines.take(payload, 0)
    assert not inbox.take(1).events


@pytest.mark.parametrize(
    "payload",
    [
        b'{"a":' * 9000,
        b"\xff",
        b"1" * 300_000,
        b'{"t":0,"rate":50,"samples":{"s1":[NaN]}}',
        b'{"t":0,"rate":0,"samples":{}}',
    ],
    ids=["deep", "not text", "large", "nan", "no rate"],
)
def test_a_malformed_message_is_counted(payload):
    inbox, sensors = listening(ceiling_with_nodes())
    sensors.receive("pirtrack/nodes/a", payload, False)
    assert inbox.troubles.dropped() == {"malformed messages": 1}


def test_nodes_with_their_own_clocks_become_one_ordered_stream():
    inbox, sensors = listening(ceiling_with_nodes())
    rng, arrivals = np.random.default_rng(0), []
    for node, labels, zero, pace in (("a", ("s1", "s2"), 1.7e12, 1.0005), ("b", ("s3", "s4"), 2**32 - 20_000, 0.9995)):
        for first in np.arange(1, 40, 0.2):
            truth = (first + np.arange(10) / 50).tolist()
            stamp = (zero + first * 1000 * pace) % (2**32 if node == "b" else 1e15)
            batch = {"t": stamp, "rate": 50, "samples": dict.fromkeys(labels, truth)}
            arrivals.append((truth[-1] + min(rng.exponential(0.03), 0.19), f"pirtrack/nodes/{node}", batch))
    taken = []
    for arrival, topic, batch in sorted(arrivals):
        inbox.clock.skip(arrival - inbox.clock.now())
        for _ in range(2):
            sensors.receive(topic, json.dumps(batch).encode(), False)
        taken.append(inbox.take(arrival))
    assert all(later.start >= earlier.end for earlier, later in pairwise(taken))
    for times, truth in joined(taken).signals.values():
        assert 0.98 * 39 * 50 < len(times) == len(set(truth))
        assert np.percentile(np.abs(times - truth), 90) < 0.025


def test_the_stream_waits_for_a_node_but_not_for_long():
    inbox = still_inbox(load_site("ceiling"))
    inbox.put_samples(Address("serial", "s1"), [0.5], [1.0])
    assert inbox.take(1).until == 0.5
    assert inbox.take(0.6 + PATIENCE_S).until == 0.6 + PATIENCE_S
    inbox.put_samples(Address("serial", "s1"), [0.7], [1.0])
    assert inbox.troubles.dropped() == {"samples out of time": 1}


@given(st.integers(0, 99), st.sampled_from([256, 1000, 65536]))
def test_boot_text_cut_lines_lost_lines_and_a_wrapping_counter_leave_the_times_right(seed, wrap):
    rng, inbox = np.random.default_rng(seed), still_inbox(load_site("ceiling"))
    lines = SerialLines(inbox, "", 50)
    lines.take(b"1:77,s2:3\r\n" + BOOT_TEXT, 0.5)
    for tick in [*range(50, 150), *range(230, 400)]:
        text = f"seq:{(tick - 200) % wrap},s1:{tick},s2:7\r\n".encode()
        if tick % 37 == 0:
            text = text[: rng.integers(1, 12)] + b"\r\n"
        cut, arrival = rng.integers(len(text)), tick / 50 + rng.uniform(0, 0.015)
        lines.take(text[:cut], arrival)
        lines.take(text[cut:], arrival)
    signals = inbox.take(20).signals
    assert len(signals["s1"].times) > 255 and {*signals["s2"].values} == {7}
    assert signals["s1"].times == pytest.approx(signals["s1"].values / 50, abs=0.016)


def test_a_line_with_a_checksum_is_taken_whole_or_not_at_all():
    inbox = still_inbox(load_site("ceiling"))
    lines, bodies = SerialLines(inbox, "", 50), [b"seq:%d,s1:512,s2:498" % tick for tick in range(40)]
    whole = [b"%s,crc:%d" % (body, crc_hqx(body, 0) % 1000) for body in bodies]
    cut = [line[:-length] for length, line in enumerate(whole[1:14], 1) for _ in range(4)]
    lines.take(b"\r\n".join([b"", whole[0], b"# Wi-Fi is up", *cut, whole[39], b""]), 1)
    assert inbox.take(9).signals["s2"].values.tolist() == [498, 498]
    assert inbox.troubles.dropped() == {"serial lines": len(cut)}


@pytest.mark.parametrize(("rate", "step"), [(10, 1), (100, 1), (50, 20)])
def test_a_counter_that_runs_at_another_rate_does_not_bend_time(rate, step):
    inbox = still_inbox(load_site("ceiling"))
    lines = SerialLines(inbox, "", 50)
    for tick in range(0, 10 * rate, 2):
        lines.take("".join(f"n:{n * step},S1:{n}\r" for n in (tick, tick + 1)).encode(), (tick + 1) / rate)
    times, values = inbox.take(20).signals["s1"]
    assert times[times > 4.005] == pytest.approx(np.arange(4 * rate + 1, 10 * rate) / rate, abs=0.001)
    assert values[-1] == 10 * rate - 1


def test_an_on_off_sensor_does_not_stay_on_when_its_board_is_unplugged(home, tmp_path):
    inbox, stopping = still_inbox(load_site(home)), threading.Event()
    (port,) = serial_port.serial_ports(inbox, [str(tmp_path / "port")], 115200, 50)
    threading.Thread(target=port, args=(stopping,), daemon=True).start()
    try:
        with Board(tmp_path / "port") as board:
            assert eventually(lambda: board.write(b"hall:1\n") or inbox.take(1).events)[0].on
        assert eventually(lambda: inbox.take(1).events)[0].on is None
    finally:
        stopping.set()


def test_lines_without_a_counter_or_labels_are_heard_and_can_be_bound():
    site = load_site("ceiling")
    inbox = still_inbox(site)
    lines = SerialLines(inbox, "desk", 50)
    for tick in range(1, 20):
        inbox.clock.skip(0.1)
        lines.take(f"2.5 {2.5 + tick % 2}\n".encode() * 2, tick / 10)
    assert {heard.id: (heard.sensor, heard.activity > 0.5) for heard in inbox.heard()} == {
        "desk:value1": (None, False),
        "desk:value2": (None, True),
    }
    assert not inbox.take(1.9).signals
    inbox.bind(site.model_copy(update={"sensors": (site.sensors[0].model_copy(update={"id": "desk:value2"}),)}))
    lines.take(b"1 2\n", 2)
    assert inbox.take(2).signals["desk:value2"].values[-1] == 2


def test_a_board_is_found_under_its_new_name_and_its_twin_is_left_alone(monkeypatch):
    """Only a kernel can make USB ports, so the list of them is played."""

    def plug_in(*paths):
        ports = [
            SimpleNamespace(resolved_device=path, vid=1, pid=2, serial_number=None, interface_num=0) for path in paths
        ]
        monkeypatch.setattr(serial_port.serialx, "list_serial_ports", lambda: ports)

    port = serial_port.SerialPort(None, "/absent/ttyUSB1", "", 115200, 50)
    plug_in("/absent/ttyUSB0", "/absent/ttyUSB1")
    port._remember("/absent/ttyUSB1")
    plug_in("/absent/ttyUSB0")
    assert port._candidates() == []
    plug_in("/absent/ttyUSB0", "/absent/ttyUSB2")
    assert port._candidates() == ["/absent/ttyUSB2"]


def test_a_node_clock_that_is_slow_or_pauses_is_followed():
    clock = NodeClock()
    assert [clock.to_server(second - (second > 5), second) for second in range(10)][-1] == pytest.approx(9)
    clock = NodeClock()
    assert [clock.to_server(second * 0.995, second) for second in range(1000)][-1] == pytest.approx(999)


@pytest.mark.parametrize(
    "url", ["mqtt://me:hunter2@host:x", "http://me:hunter2@host", "mqtt://me:hunter2/x@host", "host"]
)
def test_a_bad_broker_address_is_refused_without_its_password(url):
    with pytest.raises(InputError, match="write it like") as refusal:
        Broker.at(url)
    assert "hunter2" not in str(refusal.value)


def test_a_sensor_bound_later_is_known_to_be_there_and_loses_nothing_to_come(home):
    site = load_site(home)
    inbox = still_inbox(site.model_copy(update={"sensors": ()}))
    inbox.put_recorded("replay", Readings(events=[Event(1, "hall", True), Event(9, "hall", True)]), shift=0)
    assert not inbox.take(5).events
    inbox.bind(site)
    assert inbox.take(10).events == [(5, "hall", False), (9, "hall", True)]
