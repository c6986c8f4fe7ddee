"""The product beside a real Home Assistant, in a flat of a hall, a living room and a bedroom."""

import os
import subprocess
import sys
import time
from datetime import datetime

import pytest
from playwright.sync_api import expect

from benchmarks._browser import CHROMIUM, chromium
from benchmarks._hass import ALL_DAY, free_port
from benchmarks._live import MOSQUITTO, Client, Mosquitto, eventually
from pirtrack.formats.site_file import load_site
from pirtrack.server.history.reader import History
from pirtrack.server.history.writer import SETTLING_S

HALL, LIVING, BEDROOM = "aq2_a1", "aq2_b2", "aq2_c3"
OCCUPANCY = "binary_sensor.flat_living_room_occupancy"
VISIT = [
    (0, BEDROOM),
    (4, HALL),
    *((second, LIVING) for second in (8, 30, 600, 1180, 1200)),
    (1204, HALL),
    (1208, BEDROOM),
]
SIDEBAR = '<iframe src="%s" width="1200" height="700"></iframe>'


def move(hass, *sensors):
    for sensor in sensors:
        hass.switch(sensor, True)
        time.sleep(1.5)
        hass.switch(sensor, False)


def problems(server):
    return " ".join(server.get("status")["problems"])


def firings(folder, sensor):
    events = (event for readings in History(folder / "data").readings() for event in readings.events)
    return [event.time for event in events if event.on and event.sensor == f"binary_sensor.{sensor}"]


def remember_evenings(hass, days=3):
    """Each hour someone goes from the bedroom to the living room, sits very still, and goes back."""
    rows, start = [], time.time() - days * 86_400
    for hour in range(0, days * 86_400 - 3600, 3600):
        for second, sensor in VISIT:
            moment = start + hour + second + hour % 1700
            rows += [(moment, f"binary_sensor.{sensor}", "on"), (moment + 10, f"binary_sensor.{sensor}", "off")]
    hass.post("services/stand_in/remember", rows=sorted(rows))
    asked = {
        "entity_ids": [f"binary_sensor.{BEDROOM}"],
        "start_time": datetime.fromtimestamp(start - 1).astimezone().isoformat(),
    }
    eventually(
        lambda: sum(map(len, hass.call("history/history_during_period", **asked).values())) >= 4 * (24 * days - 1)
    )


@pytest.fixture
def drafted(hass, pirtrack, monkeypatch):
    monkeypatch.setenv("PIRTRACK_HASS_TOKEN", hass.token)
    return lambda: pirtrack("init", "--hass", f"{hass.url}/lovelace/0", "-o", "home.toml")


def test_a_light_follows_someone_also_across_a_restart_of_either_side(hass, serve, drafted, tmp_path):
    drafted()
    (site := tmp_path / "home.toml").write_text("residents = 1\npets = 0\n" + site.read_text())
    server = serve()
    assert hass.set_up("pirtrack", url=f"{server.url}/#live")["type"] == "create_entry"
    hass.becomes(OCCUPANCY, "on", "off")
    hass.post("services/button/press", entity_id="button.flat_nobody_is_here")
    hass.becomes(OCCUPANCY, "off")
    hass.automate("follow", occupancy=OCCUPANCY, lights=["light.lamp"], wait=0, **ALL_DAY)
    hass.automate("bedroom", occupancy=f"binary_sensor.{BEDROOM}", lights=["light.night_lamp"], wait=0)

    def come_in():
        move(hass, "front_door", HALL)
        hass.switch(LIVING, True)
        hass.becomes("light.lamp", "on")
        delay = hass.changed_at("light.lamp") - hass.changed_at(f"binary_sensor.{LIVING}")
        move(hass, LIVING)
        return delay

    def go_to_bed():
        hass.post("services/number/set_value", entity_id="number.flat_corrected_count", value=1)
        move(hass, LIVING, HALL)
        eventually(lambda: move(hass, BEDROOM) or hass.state("light.lamp") == "off", 200)

    def sit_through(what):
        lit_at = hass.changed_at("input_boolean.lamp")
        what()
        time.sleep(1)
        assert (hass.state(OCCUPANCY), hass.changed_at("input_boolean.lamp")) == ("on", lit_at)

    def restart_the_server():
        assert server.stop() == 0
        hass.becomes(OCCUPANCY, "unavailable")
        serve()
        hass.becomes(OCCUPANCY, "on", "off")

    delays = [come_in()]
    sit_through(restart_the_server)
    # Whoever leaves while Home Assistant is off leaves a light on in an empty room.
    hass.switch("night_lamp", True)
    hass.stop()
    hass.start()
    hass.becomes("light.night_lamp", "off")
    hass.becomes(OCCUPANCY, "on", "off")
    sit_through(lambda: None)
    assert hass.state("light.lamp") == "on"
    go_to_bed()
    delays.append(come_in())
    # A busy machine may hold up any one try. A delay that is built in holds up them all.
    while min(delays) > 0.5 and len(delays) < 8:
        hass.post("services/button/press", entity_id="button.flat_nobody_is_here")
        hass.becomes("light.lamp", "off")
        delays.append(come_in())
    assert 0 < min(delays) <= 0.5


def test_what_is_missed_comes_from_the_recorder_and_trouble_is_named(hass, serve, drafted, relay, tmp_path):
    drafted()
    server = serve(token="not-the-token")
    eventually(lambda: "refuses the token" in problems(server))
    assert server.stop() == 0 and "not-the-token" not in server.log

    network = relay(hass.port)
    server = serve(url=network.url)
    eventually(lambda: move(hass, HALL) or firings(tmp_path, HALL))

    def miss(sensor):
        hass.switch(sensor, True)
        moment = hass.changed_at(f"binary_sensor.{sensor}")
        move(hass, sensor)
        return moment

    network.is_cut = True
    eventually(lambda: "Still trying" in problems(server))
    missed = miss(LIVING)
    network.is_cut = False
    assert eventually(lambda: firings(tmp_path, LIVING)) == [pytest.approx(missed, abs=0.002)]
    assert server.stop() == 0 and hass.token not in server.log
    missed = miss(BEDROOM)
    server = serve()
    assert eventually(lambda: firings(tmp_path, BEDROOM)) == [pytest.approx(missed, abs=SETTLING_S)]
    assert not problems(server)

    hass.call("config/entity_registry/update", entity_id=f"binary_sensor.{HALL}", new_entity_id="binary_sensor.new")
    eventually(lambda: f"has no entity binary_sensor.{HALL}" in problems(server))
    eventually(lambda: [each for each in server.get("heard") if each["id"] == "binary_sensor.new"])


def test_the_integration_and_mqtt_give_the_same_entities_and_neither_is_taken_for_a_sensor(
    hass, serve, drafted, running, need, tmp_path
):
    need(MOSQUITTO or "mosquitto")
    broker = running(Mosquitto(tmp_path))
    assert (
        hass.set_up(
            "mqtt",
            broker="127.0.0.1",
            port=broker.port,
            other_settings={"set_client_cert": False, "set_ca_cert": "off"},
        )["type"]
        == "create_entry"
    )
    radar = {
        "device": {"identifiers": ["r"], "name": "EP1", "suggested_area": "Study"},
        "origin": {"name": "test"},
        "components": {
            name: {
                "platform": "binary_sensor",
                "unique_id": name,
                "name": name,
                "state_topic": "r",
                "device_class": kind,
            }
            for name, kind in (("PIR", "motion"), ("mmWave", "occupancy"), ("Occupancy", "occupancy"), ("Hot", "heat"))
        },
    }
    running(Client(broker)).publish("homeassistant/device/r/config", radar, retain=True)
    eventually(lambda: sum("ep1" in state["entity_id"] for state in hass.get("states")) == 4)
    hass.post("states/media_player.bedroom_tv", state="playing")
    hass.post("states/person.ann", state="Work", attributes={"friendly_name": "Ann"})
    drafted()
    site = load_site(tmp_path / "home.toml")
    assert sorted((each.name or each.room, each.kind) for each in site.sensors) == [
        *[("Ann", "person"), ("Bedroom", "activity"), ("Bedroom", "binary"), ("Hall", "binary"), ("Hall", "contact")],
        *[("Living room", "binary"), ("Study", "binary"), ("Study", "presence")],
    ]

    def ours():
        return {each["entity_id"]: each["state"] for each in hass.get("states") if ".flat_" in each["entity_id"]}

    def use_the_entities():
        for count in (2, 0):
            hass.becomes("sensor.flat_study_count", *"0123")
            hass.post("services/number/set_value", entity_id="number.flat_study_corrected_count", value=count)
            hass.becomes("sensor.flat_study_count", str(count))
            hass.becomes("binary_sensor.flat_study_occupancy", "on" if count else "off")
            hass.becomes("sensor.flat_study_probability", *map(str, range(55, 101) if count else range(50)))
        (tmp_path / "home.toml").rename(tmp_path / "kept.toml")
        drafted()
        assert load_site(tmp_path / "home.toml").sensors == site.sensors
        (tmp_path / "kept.toml").replace(tmp_path / "home.toml")
        return {*ours()}

    server = serve("--mqtt", broker.url, "--allow-host", "home.example")
    secret = (tmp_path / "data/secret").read_text().strip()
    over_mqtt = use_the_entities()
    assert {"sensor.flat_ground_floor_count", "sensor.flat_person_ann_health"} <= over_mqtt
    hass.remove("mqtt")
    eventually(lambda: not ours())
    site = site.model_copy(update={"sensors": tuple(each for each in site.sensors if each.room != "Study")})

    assert hass.set_up("pirtrack", url=f"127.0.0.1:{free_port()}")["errors"] == {"base": "cannot_connect"}
    assert hass.set_up("pirtrack", url=server.url, secret="wrong")["errors"] == {"base": "invalid_auth"}
    assert hass.set_up("pirtrack", url=server.url, secret=secret)["type"] == "create_entry"
    assert hass.set_up("pirtrack", url=server.url, secret=secret)["reason"] == "already_configured"
    assert use_the_entities() == over_mqtt

    text = (tmp_path / "home.toml").read_text()
    (tmp_path / "home.toml").write_text(text.replace('floor = "Ground floor"', 'floor = "Cellar"'))
    eventually(lambda: "sensor.flat_cellar_count" in ours() and "sensor.flat_ground_floor_count" not in ours())


def test_the_blueprint_heeds_darkness_night_and_hands(hass):
    room, lux = "binary_sensor.room", "sensor.lux"
    hass.offer_blueprint()

    def then(entity, state):
        """The lamp, once the automations have had a moment."""
        hass.post(f"states/{entity}", state=state)
        time.sleep(0.2)
        return hass.state("light.lamp")

    then(room, "off"), then(lux, "500")
    common = {"occupancy": room, "wait": 0, "light_sensor": [lux], "overrides": ["input_boolean.override"]}
    hass.automate("day", lights=["light.lamp"], **common, **ALL_DAY)
    hour = datetime.fromisoformat(hass.get(f"states/{room}")["last_changed"]).hour
    night = {"night_from": f"{(hour - 1) % 24:02}:00:00", "night_until": f"{(hour - 2) % 24:02}:00:00"}
    hass.automate("night", lights=["light.night_lamp"], night_brightness=20, **common, **night)

    assert then(room, "on") == "off"
    then(lux, "5"), hass.becomes("light.lamp", "on"), hass.becomes("light.night_lamp", "on")
    assert [hass.get(f"states/light.{each}")["attributes"]["brightness"] for each in ("lamp", "night_lamp")] == [
        255,
        51,
    ]
    hass.switch("lamp", False), hass.becomes("light.lamp", "off")
    assert [then(*change) for change in ((lux, "500"), (lux, "5"), (room, "unavailable"), (room, "on"))] == ["off"] * 4
    then(room, "off"), then(room, "unavailable"), then(room, "on"), hass.becomes("light.lamp", "on")
    hass.switch("override", True)
    assert then(room, "off") == "on"
    hass.switch("override", False)
    then(room, "on"), then(room, "off"), hass.becomes("light.lamp", "off")
    then(room, "unavailable")
    hass.stop()
    assert "Stopping scripts" not in hass.log


def test_the_add_on_is_set_up_with_clicks_behind_ingress(hass, relay, running, need, tmp_path):
    need(CHROMIUM or "chromium")
    remember_evenings(hass)
    port, prefix = free_port(), "/api/hassio_ingress/abc/"
    supervisor, ingress = relay(hass.port, "/core/", "/api/"), relay(port, prefix, source="127.0.0.2")
    (tmp_path / "options.json").write_text("{}")
    words = f"--folder {tmp_path} --host 127.0.0.1 --port {port} --supervisor {supervisor.url} --ingress 127.0.0.2"
    command = [sys.executable, "-m", "pirtrack.server.home_assistant.addon", *words.split()]
    with (tmp_path / "log").open("w") as log:
        add_on = subprocess.Popen(command, env=os.environ | {"SUPERVISOR_TOKEN": hass.token}, stderr=log)
    try:
        eventually(lambda: "pirtrack is at" in (tmp_path / "log").read_text() or add_on.poll() is not None)
        hass.post("services/stand_in/discover", **supervisor.discovered[0])
        (flow,) = hass.call("config_entries/flow/progress")
        assert hass.post(f"config/config_entries/flow/{flow['flow_id']}")["type"] == "create_entry"

        page, errors = running(chromium()).new_page(), []
        page.set_default_timeout(120_000)
        page.on("pageerror", errors.append)
        page.on("response", lambda answer: answer.status >= 400 and prefix in answer.url and errors.append(answer.url))
        page.route("**/sidebar", lambda route: route.fulfill(content_type="text/html", body=SIDEBAR % prefix))
        page.goto(f"{ingress.url}/sidebar")
        panel = page.frame_locator("iframe")
        shows = lambda locator, text: expect(locator).to_contain_text(text, timeout=120_000)  # noqa: E731
        shows(panel.locator(".setup-row", has_text="Hall – Living room"), "Seen about")  # noqa: RUF001
        shows(panel.get_by_role("region", name="Living room").locator(".setup-strip").last, "on someone 142 times")
        panel.get_by_label("People", exact=True).fill("1")
        panel.get_by_label("binary_sensor.front_door").select_option("Not used")
        shows(panel.locator(".setup-row", has_text="Hall – outside"), "A guess")  # noqa: RUF001
        panel.get_by_role("button", name="Start tracking").click()
        shows(panel.locator("#site-name"), "Flat")
        site = load_site(tmp_path / "site.toml")
        assert (site.residents, len(site.sensors), len(site.doors), errors) == (1, 3, 3, [])
        # Nothing has fired since the start: only the history can have told it this.
        hass.becomes("binary_sensor.flat_bedroom_occupancy", "on")
        assert hass.token not in (tmp_path / "log").read_text()
    finally:
        add_on.kill()
        add_on.wait()
