"""Reports on what a server has recorded."""

import csv
import time
from contextlib import closing

import pytest

from benchmarks._live import Server
from pirtrack.frames import Frame, Person, RoomState
from pirtrack.server.history.retention import Retention
from pirtrack.server.history.writer import Batch, HistoryWriter

HOUR = 3600
START = time.time() // HOUR * HOUR - 10 * HOUR
SITE = 'room = [{name = "lab"}]\nsensor = [{id = "pir", kind = "binary", room = "lab", topic = "pir"}]\n'


def frame(hour, count, chance):
    people = tuple(Person(track, room="lab") for track in range(count))
    return Frame(START + hour * HOUR, people, 0.9, (RoomState("lab", count, chance, count > 0),))


@pytest.fixture
def recorded(tmp_path):
    """Four hours, then two in which the server was off, and two more."""
    (tmp_path / "site.toml").write_text(SITE)
    (tmp_path / "data").mkdir()
    stretches = [
        (0, 4, [frame(0, 0, 0), frame(1, 2, 1), frame(3, 0, 0.5)], "ok"),
        (6, 8, [frame(6, 1, 1)], "ok"),
    ]
    writer = HistoryWriter(tmp_path / "data", Retention())
    with closing(writer.database):
        for start, end, frames, condition in stretches:
            writer.append(Batch(START + start * HOUR, START + end * HOUR, frames=frames, conditions={"pir": condition}))
    return tmp_path


def figures(table):
    (row,) = csv.DictReader(table.splitlines())
    return [float(row[name]) for name in ("occupied_hours", "person_hours", "peak_count")]


def test_from_the_command_line(pirtrack, recorded):
    assert figures(pirtrack("report", "site.toml", "data").stdout) == [4.5, 6, 2]
    assert figures(pirtrack("report", "site.toml", "data", "--start", START + 3 * HOUR).stdout) == [2.5, 2, 1]
    assert "name the site file before the folder" in pirtrack("report", "data", fails=True).stderr
    pirtrack("report", "site.toml", "data", "-o", "report.html")
    assert "Nothing was recorded for 2.0 hours" in (recorded / "report.html").read_text()


def test_as_a_download_and_while_the_server_runs(pirtrack, recorded):
    with Server(recorded, "site.toml") as server, server.http:
        period = {"start": START, "end": START + 8 * HOUR, "zone": "Asia/Kolkata"}
        table, page = (server.http.get(f"/api/page/report.{kind}", params=period) for kind in ("csv", "html"))
        assert figures(table.text) == figures(pirtrack("report", "data", "--end", START + 8 * HOUR).stdout)
        assert figures(table.text) == [4.5, 6, 2]
        assert "Asia/Kolkata" in page.text and page.headers["content-disposition"].startswith("attachment")
        refused = server.http.get("/api/page/report.html", params={"hours": "late"})
        assert refused.is_client_error and "working hours are written like" in refused.text
