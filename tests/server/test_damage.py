"""Whichever file of the data folder is damaged, tracking goes on and the rest is saved."""

import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient

from pirtrack.errors import InputError
from pirtrack.frames import Frame, Person, RoomState
from pirtrack.server.access import Access
from pirtrack.server.app import create_app
from pirtrack.server.history import writer as writing
from pirtrack.server.history.reader import History
from pirtrack.server.history.repair import repair
from pirtrack.server.history.retention import Retention
from pirtrack.server.history.writer import Batch, HistoryWriter
from pirtrack.server.home_assistant.updates import server_id

PAGE, START, BATCHES = 4096, 1_800_000_000, 400
HARMS = {
    "emptied": lambda content: b"",
    "cut": lambda content: content[: len(content) // 2],
    "junk": lambda content: b"\xff\x00junk" * 1000,
}


def zeroed(content, page):
    return content[: page * PAGE] + bytes(PAGE) + content[(page + 1) * PAGE :]


def kept(data, name):
    (path,) = data.glob(f"damaged/*-{name}")
    return path.read_bytes()


@pytest.mark.parametrize("harm", HARMS)
def test_with_every_file_damaged_the_server_starts_and_names_each(released, harm):
    service = released.start()
    Access(service.data).sessions.begin(), server_id(service.data)
    released.stop()
    # Half a line of text, and an empty lock, are as good as whole ones.
    harmless = {"emptied": ["lock"], "cut": ["lock", "id", "secret"], "junk": []}[harm]
    files = filter(Path.is_file, released.data.iterdir())
    damaged = {path: HARMS[harm](path.read_bytes()) for path in files if path.name not in harmless}
    assert len(damaged) == 8 - len(harmless)
    for path, content in damaged.items():
        path.write_bytes(content)
    service = released.start()
    Access(service.data), server_id(service.data)
    released.stay("kitchen", 120, "cooker")
    assert released.rooms == ["kitchen"] and released.dwell()["kitchen"] > 100
    (notice,) = service.problems()
    assert all(path.name in notice and kept(released.data, path.name) == content for path, content in damaged.items())
    assert released.restart().problems() == [notice]
    for path in released.data.glob("damaged/*"):
        path.unlink()
    released.wait(1)
    assert not released.service.problems()


def test_a_gallery_that_is_cut_keeps_its_whole_walks_and_forgets_nobody(released):
    walks = [*released.start().people.labels]
    released.stop()
    content = (path := released.data / "people.gallery").read_bytes()
    path.write_bytes(content[: len(content) // 2 + 3])
    assert [*released.start().people.labels] == walks[:3]
    path.write_bytes(b"")
    released.wait(2, step=1)
    assert [*released.restart().people.labels] == walks[:3]
    released.stop()
    path.write_bytes(b"")
    assert released.start().people.former_names == ["Ann"]


@pytest.mark.parametrize("junk", [b"junk", zlib.compress(b"{junk"), zlib.compress(b'{"version": "junk"}')])
def test_junk_in_the_saved_state_costs_only_that(machine, junk):
    machine.start()
    machine.stay("kitchen", 240)
    machine.stop()
    before = list(machine.history.frames())
    with closing(sqlite3.connect(machine.data / "history.sqlite")) as database, database:
        database.execute("UPDATE notes SET json = ? WHERE key = 'tracker'", (junk,))
    service = machine.restart()
    machine.stay("hall", 120)
    assert "Found damaged" in service.problems()[0] and machine.rooms == ["hall"]
    assert list(machine.history.frames())[: len(before)] == before


def test_a_damaged_site_file_in_the_data_folder_gives_way_to_the_last_good_one(machine):
    machine.data.mkdir()
    machine.site = machine.site.rename(machine.data / "site.toml")
    site = machine.start().site
    machine.stop()
    machine.site.write_bytes(b"\xff\x00")
    assert machine.start().site == site and "site.toml" in machine.service.problems()[0]


@pytest.fixture(scope="module")
def busy(tmp_path_factory):
    """The bytes of a history with a frame every ten seconds, and those frames."""
    folder, rng, frames = tmp_path_factory.mktemp("busy"), np.random.default_rng(0), []
    with closing(HistoryWriter(folder, Retention())) as writer:
        writer.database.execute("PRAGMA synchronous = OFF")
        for time in range(START, START + 10 * BATCHES, 10):
            people = tuple(Person(n, *rng.uniform(0, 9, 2).round(3).tolist(), "den") for n in range(5))
            frames.append(Frame(time, people, 0.9, (RoomState("den", 5, 0.99, True),)))
            writer.append(Batch(time, time + 10, frames=frames[-1:]))
    return (folder / "history.sqlite").read_bytes(), frames


def saved_share(folder, content, frames):
    """Each frame is as it was, or its time is downtime. Only a room's probability may fall back on its count."""
    folder.mkdir()
    (folder / "history.sqlite").write_bytes(content)
    HistoryWriter(folder, Retention()).close()
    history, truth = History(folder), {frame.time: frame for frame in frames}
    found = list(history.frames())
    # A page that was not in use needs no repair.
    assert kept(folder, "history.sqlite") == content if (folder / "damaged").exists() else found == frames
    assert all(frame[:3] == truth[frame.time][:3] for frame in found if frame.confidence)
    lasted = np.diff([frame.time for frame in found])
    assert all(seconds <= 10 for frame, seconds in zip(found, lasted, strict=False) if frame.confidence)
    saved = sum(bool(frame.confidence) for frame in found)
    assert history.dwell(0, 1e10)["watched"] == pytest.approx(10 * saved, abs=31)
    return saved / len(frames)


def test_whichever_page_is_zeroed_what_is_saved_is_true(busy, tmp_path):
    content, frames = busy
    pages = [*range(16), *range(16, len(content) // PAGE, 8)]
    shares = sorted(saved_share(tmp_path / str(page), zeroed(content, page), frames) for page in pages)
    # A page holds a ninth of these frames. Those that lead to it hold none.
    assert 0.87 < shares[0] < 1


def test_what_a_kill_left_in_the_log_is_saved_too(machine):
    machine.start()
    machine.stay("kitchen", 240)
    before = list(machine.history.frames()), machine.history.conditions()
    machine.kill()
    assert (machine.data / "history.sqlite-wal").stat().st_size
    repair(machine.data)
    assert (list(machine.history.frames()), machine.history.conditions()) == before


def test_of_a_history_that_is_cut_in_half_the_older_part_is_saved(busy, tmp_path):
    assert 0.25 < saved_share(tmp_path / "cut", HARMS["cut"](busy[0]), busy[1]) < 0.6


def test_damage_that_a_reader_meets_is_repaired_while_tracking_goes_on(busy, machine, monkeypatch):
    monkeypatch.setattr(writing, "CHECKED_WHOLE_BYTES", 0)
    content, frames = busy
    machine.data.mkdir()
    (path := machine.data / "history.sqlite").write_bytes(content)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE frames SET block = zeroblob(99) WHERE rowid = 50")
    with pytest.raises(InputError, match="is damaged"):
        list(History(machine.data).frames())
    machine.time = START + 5000
    client = TestClient(create_app(service := machine.start()), "http://localhost")
    period = {"start": START, "end": START + 4000}
    assert "is damaged" in client.get("/api/history/frames", params=period).json()["detail"]
    machine.stay("kitchen", 120)
    machine.wait(1)
    assert len(client.get("/api/history/frames", params=period).json()["frames"]) == len(frames)
    assert client.get("/api/history/downtime", params=period).json() == [
        pytest.approx({"start": frames[48].time, "end": frames[50].time}, abs=0.01)
    ]
    assert "history.sqlite" in service.problems()[0] and machine.dwell()["kitchen"] > 100


def test_an_old_sqlite_is_named(machine, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 7, 17))
    with pytest.raises(InputError, match=r"SQLite 3\.15"):
        machine.start()
