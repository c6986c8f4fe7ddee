"""pirtrack serve"""

import math
import os
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from pirtrack.cli.recording_options import reading_options
from pirtrack.errors import InputError
from pirtrack.formats.clock import TimeOptions

app = typer.Typer()
SOURCES, NETWORK, HISTORY = "Sources", "Network", "History"
PASSWORD_VARIABLE = "PIRTRACK_MQTT_PASSWORD"


def _option(panel: str, text: str, **details: Any) -> Any:
    return Option(help=text, rich_help_panel=panel, **details)


@app.command()
@reading_options
def serve(
    site: Annotated[str, Argument(help="The site file. If there is none yet, draw it on the page.")],
    data: Annotated[
        Path | None, _option(HISTORY, "The folder for the history. By default SITE.data, beside the site file.")
    ] = None,
    port: Annotated[int, _option(NETWORK, "0 is any free port.", ge=0, le=65535)] = 8765,
    host: Annotated[str, _option(NETWORK, "The address to listen on. Any but loopback needs a login.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, _option(NETWORK, "A further name of this server, such as a proxy's. Needs a login.")
    ] = None,
    ingress: Annotated[
        str | None, _option(NETWORK, "The IP address of a proxy that logs its users in, like Home Assistant's.")
    ] = None,
    hass: Annotated[
        str | None, _option(SOURCES, "Home Assistant's address, with a long-lived token in PIRTRACK_HASS_TOKEN.")
    ] = None,
    serial: Annotated[
        list[str] | None, _option(SOURCES, "A board's port, or NAME=PORT for several. May be a wildcard.")
    ] = None,
    baud: Annotated[int, _option(SOURCES, "The speed of the serial ports.", ge=300)] = 115200,
    rate: Annotated[
        float | None,
        _option(
            SOURCES,
            "Lines a second of a board that counts them (50), or of a recording with no clock.",
            ge=5,
            le=1000,
        ),
    ] = None,
    mqtt: Annotated[
        str | None, _option(SOURCES, f"mqtt://USER@HOST:PORT or mqtts://..., with the password in {PASSWORD_VARIABLE}.")
    ] = None,
    mqtt_ca: Annotated[Path | None, _option(SOURCES, "The certificate that signed the broker's own.")] = None,
    home_assistant: Annotated[bool, _option(NETWORK, "Publish counts and rooms on the broker.")] = True,
    discovery_prefix: Annotated[str, _option(NETWORK, "Home Assistant's discovery prefix.")] = "homeassistant",
    replay: Annotated[list[Path] | None, _option(SOURCES, "A recording to play.")] = None,
    simulate: Annotated[
        bool, Option("--simulate", help="Simulate two people on the site.", rich_help_panel=SOURCES)
    ] = False,
    speed: Annotated[
        float, _option(SOURCES, "Times real time, for --replay and --simulate; inf is flat out.", ge=1)
    ] = 1,
    model: Annotated[Path | None, Option(help="A model from `pirtrack fit`. It is kept for later starts.")] = None,
    gallery: Annotated[Path | None, Option(help="The enrolled people. By default in the data folder.")] = None,
    keep_readings: Annotated[float, _option(HISTORY, "Days to keep raw readings.", ge=0)] = 14,
    keep_frames: Annotated[float, _option(HISTORY, "Days to keep where people were.", ge=0)] = 90,
    max_size: Annotated[float, _option(HISTORY, "Megabytes that the history may take.", ge=1)] = 2000,
    *,
    times: TimeOptions,
) -> None:
    """Track live, with a web page, an API, Home Assistant and a history."""
    if replay and simulate:
        raise InputError("give --replay or --simulate, not both")
    if speed != 1 and (serial or hass or not (replay or simulate) or math.isnan(speed)):
        raise InputError("--speed is for --replay or --simulate, without --serial or --hass")
    if {*discovery_prefix} & {*"+#"} or not discovery_prefix:
        raise InputError("--discovery-prefix must be a topic with no wildcard")

    from pirtrack.formats.site_file import example_names
    from pirtrack.server import running
    from pirtrack.server.history.retention import Retention
    from pirtrack.server.service import Service
    from pirtrack.server.sources.feeds import Replay, Simulation

    if Path(site).is_dir() and site not in example_names():
        raise InputError(f"{site}: is a folder; name a site file, such as home.toml, which need not exist yet")
    if mqtt:
        from pirtrack.server.sources.broker import Broker, BrokerLink

        broker = Broker.at(mqtt, os.environ.get(PASSWORD_VARIABLE), mqtt_ca)
    if hass:
        from pirtrack.server.home_assistant.client import Hass
        from pirtrack.server.sources.hass_states import CATCH_UP_S, HassLink

        home = Hass.at(hass)
    feed = Replay(replay, not (serial or mqtt or hass), times) if replay else Simulation() if simulate else None
    # A trial gets a folder of its own, so that it never mixes with the real history.
    data = data or Path(site).with_suffix(".trial" if feed else ".data")
    retention, hass_alone = Retention(keep_readings, keep_frames, max_size), bool(hass) and not (serial or mqtt or feed)
    service = Service(site, data, feed, speed, model, gallery, retention, catch_up_s=CATCH_UP_S if hass_alone else 0)
    if service.is_trial and not feed and (serial or mqtt or hass):
        service.close()
        raise InputError(
            f"{data}: holds a replay or a simulation, which real sensors may not join; choose another --data"
        )
    sources: list[running.Source] = []
    if serial:
        from pirtrack.server.sources.serial_port import serial_ports

        sources += serial_ports(service.inbox, serial, baud, rate or 50)
    if mqtt:
        sources.append(
            BrokerLink(service, broker, discovery_prefix if home_assistant else None, not (serial or hass or feed))
        )
    if hass:
        service.hass = home
        sources.append(HassLink(service, home, hass_alone))
    if not (sources or feed):
        service.troubles.report(
            "sources", "There is no source of readings. Give --hass, --serial, --mqtt, --replay or --simulate."
        )
    running.serve(service, host, port, sources=sources, allowed_hosts=allow_host or (), ingress=ingress)
