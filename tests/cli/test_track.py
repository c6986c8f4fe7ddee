"""`init`, `track` and `score`, as a user runs them."""

import csv
import gzip
import json
import subprocess
import sys
import time
from importlib.metadata import version

import pytest

from pirtrack.formats.site_file import load_site

HISTORY = "entity_id,state,last_changed\nsensor.heat,21,2026-03-14T12:00:00Z\n" + "".join(
    f"binary_sensor.{room}_motion,{state},2026-03-14T12:{(start + late) // 60:02}:{(start + late) % 60:02}Z\n"
    for room, starts in (("hall", [0]), ("living", range(4, 300, 37)))
    for start in starts
    for state, late in (("on", 0), ("off", 5 + start % 7))
)


@pytest.fixture
def home(tmp_path):
    (tmp_path / "history.csv").write_text(HISTORY)
    rooms = [f'[[room]]\nname = "{room}"\n' for room in ("hall", "living")]
    doors = [f'[[door]]\njoins = ["hall", "{other}"]\n' for other in ("living", "outside")]
    sensors = [
        f'[[sensor]]\nid = "binary_sensor.{r}_motion"\nkind = "binary"\nroom = "{r}"\n' for r in ("hall", "living")
    ]
    (tmp_path / "site.toml").write_text("".join([*rooms, *doors, *sensors]))
    return tmp_path


def test_from_a_history_to_a_score(pirtrack, home):
    assert "Rooms: 2. Doors: 2." in pirtrack("init", "history.csv", "-o", "draft.toml").stderr
    assert load_site(home / "draft.toml").sensors == load_site(home / "site.toml").sensors
    done = pirtrack(
        "track", "draft.toml", "history.csv", "-o", "tracks.csv", "--plot", "tracks.png", "--rooms", "r.csv"
    )
    rooms = list(csv.DictReader((home / "r.csv").read_text().splitlines()))
    assert [row["room"] for row in rooms[:2]] == ["hall", "living"] and rooms[0]["occupied"] == "1"
    assert (done.stdout, done.stderr) == ("", "warning: history.csv: ignored, as not listed: sensor.heat\n")
    assert (home / "tracks.png").read_bytes().startswith(b"\x89PNG")
    (home / "diary.csv").write_text("start,end,room\n2026-03-14T13:01:00+01:00,2026-03-14T13:04:00+01:00,Living\n")
    scores = json.loads(pirtrack("score", "diary.csv", "tracks.csv", "--json").stdout)
    assert (scores["room_accuracy"], scores["mean_error"], scores["seconds"]) == (1, None, 180)


def test_every_command_that_reads_a_log_takes_its_words_for_states(pirtrack, home):
    (home / "log.csv").write_text(HISTORY.replace(",on,", ",Belegt,").replace(",off,", ",Frei,"))
    assert "Rooms: 2." in pirtrack("init", "log.csv", "--on", "Belegt", "--off", "Frei").stderr
    assert "--state-column" in pirtrack("serve", "--help").stdout


def test_analog_samples_through_pipes(pirtrack):
    samples = "".join(f"{500 + k % 3} 501 {499 + k % 2} 502\n" for k in range(150))
    done = pirtrack("track", "ceiling", "-", "--people", 2, "--rate", 50, stdin="s1 s2 s3 s4\n" + samples)
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert len(rows) == 2 * len({row["time"] for row in rows}) >= 20
    assert all(0 <= float(row["x"]) <= 3.33 for row in rows)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("track wall history.csv -o old.csv", "history.csv: has none of the sensors wanted (s1, s2, s3, s4)"),
        ("track site.toml missing.csv -o old.csv", "missing.csv: No such file"),
        ("track site.toml old.csv -o old.csv", "old.csv: is read by this command"),
        ("track site.toml history.csv -o old.csv --plot a.doc", "a.doc: a picture's name"),
        ("track history.csv site.toml -o old.csv", "history.csv: is not a site file"),
        ("track celing history.csv -o old.csv", "celing: there is no such site file; did you mean 'ceiling'?"),
        ("track site.toml history.csv -o a.png --plot a.png", "a.png: is named for two results"),
        ("track site.toml history.csv -o out/", "out/: is a folder"),
        ("track site.toml history.csv -o t.xlsx", "t.xlsx: this result is text"),
        ("inspect site.toml history.csv", "site.toml: is a site file, where a recording is needed"),
        ("init history.csv -o old.csv", "old.csv: exists"),
    ],
)
def test_a_failure_is_one_line_and_destroys_nothing(pirtrack, home, words, cause):
    (home / "old.csv").write_text("earlier")
    (line,) = pirtrack(*words.split(), fails=True).stderr.splitlines()
    assert line.startswith(f"error: {cause}")
    assert (home / "old.csv").read_text() == "earlier" and len(list(home.iterdir())) == 3


def test_score_prints_what_it_can_tell_and_refuses_another_clock(pirtrack, tmp_path):
    (tmp_path / "truth.csv").write_text("time,track,x,y\n0,1,0,0\n1,1,1,0\n")
    done = pirtrack("score", "truth.csv", "-", stdin="time,track,x,y\n0,1,0,0.5\n1,1,1,0.1\n")
    assert "mean error 0.300 m" in " ".join(done.stdout.split()) and "room" not in done.stdout
    assert "one clock" in pirtrack("score", "truth.csv", "-", stdin="time,x,y\n500,1,1\n", fails=True).stderr


def test_score_notices_that_its_files_are_swapped(pirtrack, tmp_path):
    (tmp_path / "tracks.csv").write_text("time,x,y,confidence\n0,0,0,0.9\n")
    assert "the truth comes first" in pirtrack("score", "tracks.csv", "-", stdin="time,x,y\n0,1,1\n").stderr


def test_an_output_is_what_its_name_says(pirtrack, tmp_path):
    printed = pirtrack("simulate", "ceiling", "--seconds", 1, "-o", "-").stdout
    pirtrack("simulate", "ceiling", "--seconds", 1, "-o", "walk.csv.gz")
    assert gzip.decompress((tmp_path / "walk.csv.gz").read_bytes()).decode() == printed
    assert sorted(path.name for path in tmp_path.iterdir()) == ["walk.csv.gz", "walk.truth.csv"]


def test_a_command_that_is_told_to_stop_leaves_no_draft(tmp_path):
    command = [sys.executable, "-m", "pirtrack", "track", "ceiling", "-", "-o", "tracks.csv"]
    with subprocess.Popen(command, cwd=tmp_path, stdin=subprocess.PIPE) as child:
        while child.poll() is None and not any(tmp_path.iterdir()):
            time.sleep(0.02)
        child.terminate()
        assert child.wait() == 130
    assert not any(tmp_path.iterdir())


def test_the_version(pirtrack):
    assert pirtrack("--version").stdout == f"pirtrack {version('pirtrack')}\n"
