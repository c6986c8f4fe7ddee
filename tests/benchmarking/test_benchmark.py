import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp

import pirtrack
from pirtrack import Event, Frame, InputError, Person, Readings
from pirtrack.benchmarking import rules, simulated, sites
from pirtrack.benchmarking.cases import Answer, Case, Task
from pirtrack.benchmarking.measures import POSITION_ERROR, RIGHT_ROOM, ROOM_ERROR
from pirtrack.benchmarking.real import casas_task, sphere_task
from pirtrack.benchmarking.results import Estimate
from pirtrack.formats.merging import divided

FLAT = sites.flat(1)


def firings(*pairs):
    return Readings(events=[Event(time + 5.0 * (not on), room, on) for time, room in pairs for on in (True, False)])


def rooms_on(answer):
    return [{room for room, on in zip(FLAT.room_named, row, strict=True) if on} for row in answer.rooms]


def test_each_rule_holds_what_it_should():
    """Someone goes to bed, and then a second person goes from the living room to the kitchen."""
    story = firings((0, "hall"), (6, "bedroom"), (100, "living"), (106, "kitchen"))
    case = Case(FLAT, story, times=np.array([8.0, 50, 5000]))
    assert rooms_on(next(rules.timer(case))) == [{"bedroom"}, set(), set()]
    assert rooms_on(next(rules.last_room(case))) == [{"bedroom"}, {"bedroom"}, {"kitchen"}]
    assert rooms_on(next(rules.latch(case))) == [{"bedroom"}, {"bedroom"}, {"bedroom", "kitchen"}]


@pytest.mark.parametrize("rule", [rules.timer, rules.last_room, rules.latch])
def test_no_rule_looks_ahead(rule):
    case = next(simulated._living("any", sites.flat(2)))
    case = replace(case, times=case.times[:8000:7])
    cut = replace(case, readings=divided(case.readings, case.times[-1] + 0.001)[0])
    for whole, early in zip(rule(case), rule(cut), strict=True):
        assert np.array_equal(whole.rooms, early.rooms)


def test_guessing_more_rooms_or_reporting_fewer_people_gains_nothing():
    def frame(*rooms):
        return [Frame(0, tuple(Person(track, 1.0, 1.0, room) for track, room in enumerate(rooms)))]

    case = Case(FLAT, Readings(), frame("living"), np.arange(3.0))
    right, hedged = (Answer.of_frames(case, frame(*rooms)) for rooms in (["living"], ["living", "hall", "study"]))
    assert [measure.of(case, answer) for measure in (RIGHT_ROOM, ROOM_ERROR) for answer in (right, hedged)] == [
        1,
        0,
        0,
        2,
    ]
    assert POSITION_ERROR.of(replace(case, truth=frame("living", "living")), right) == 1


def test_a_rule_gets_its_best_setting_and_the_interval_is_students():
    values = np.array([[0.9, 0.2], [0.1, 0.3], [0.8, 0.7]])
    figure = Estimate.of(Task("any", list, ()), ROOM_ERROR, "timer", values)
    interval = ttest_1samp(values[:, 1], 0).confidence_interval()
    assert (figure.mean - figure.margin, figure.mean + figure.margin) == pytest.approx(interval)
    assert figure.text == "0.40 ± 0.66"


def test_our_tracker_scores_the_same_as_a_function_and_as_files(pirtrack, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import pirtrack\ndef track(case):\n    return pirtrack.track(case.site, case.readings, case.people).tracks"
    )
    words = ["benchmark", "--task", "wall-1", "--quick"]
    printed = pirtrack(*words, "--method", "mine:track", "--export", "cases").stdout
    header, _, row = ([cell.strip() for cell in line.split("|")] for line in printed.splitlines()[:3])
    cells = dict(zip(header, row, strict=True))
    assert cells["yours"] == cells["pirtrack"] != cells["loudest"] and cells["Data"] == "simulated"
    for case in ("cases/wall-1/1", "cases/wall-1/2"):
        pirtrack("track", f"{case}/site.toml", f"{case}/recording.csv", "--people", 1, "-o", f"{case}/tracks.csv")
    assert pirtrack(*words, "--answers", "cases").stdout == printed


def test_the_truth_as_an_answer_is_perfect_and_half_an_answer_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(simulated, "DAYS", 0.5)
    monkeypatch.setattr("pirtrack.benchmarking.run.QUICK_CASES", 1)
    options = {"tasks": ["home-alone", "names-careless"], "quick": True}
    pirtrack.benchmark(export=tmp_path, **options)
    for truth in tmp_path.glob("*/*/recording.truth.csv"):
        shutil.copy(truth, truth.with_name("names.csv" if truth.parts[-3] == "names-careless" else "tracks.csv"))
    table = pirtrack.benchmark(answers=tmp_path, **options).table()
    assert table.query("method == 'yours'")["mean"].tolist() == [0, 1, 1, 1]
    assert {*table.method} == {"pirtrack", "MLPCE", "timer", "last room", "latch", "yours"}
    monkeypatch.setattr("pirtrack.benchmarking.run.QUICK_CASES", 2)
    with pytest.raises(InputError, match="answers 1 of the 2 cases of home-alone"):
        pirtrack.benchmark(answers=tmp_path, tasks="home-alone", quick=True)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (pd.DataFrame({"time": [1.0], "room": ["attic"]}), "has the room 'attic'"),
        (pd.DataFrame({"time": [1.0], "room": ["room"]}), "needs x and y"),
        (pd.DataFrame({"time": [1e9], "x": [1], "y": [1]}), "times must be those of the readings"),
        (7, "not int"),
    ],
)
def test_an_answer_that_cannot_be_scored_is_named(answer, cause):
    with pytest.raises(InputError, match=cause):
        pirtrack.benchmark(lambda case: answer, tasks="wall-1")


def test_casas_logs_are_read_with_their_typing_errors(tmp_path):
    (tmp_path / "adlmr").mkdir()
    (tmp_path / "adlmr/P01.txt").write_text(
        "2008-11-10\t14:00:00.5\tM01\tON 1 1\n2008-11-10 14:00:01 M17 ON 2 2\n2008-11-10 14:00:02 D07 OPEN 1 1\n\n"
        "2008-11-10 14:0O:03 M01 ON 2 2\n2008-11-10 14:00:04 M22 ON 1 3 2 3\n2008-11-10 14:00:06.98605 M02 ON 2 1\n"
    )
    (case,) = casas_task(tmp_path).cases()
    assert [sorted(person.room for person in frame.people) for frame in case.truth] == [
        ["kitchen", "living"],
        ["hall", "hall"],
        ["hall", "living"],
    ]
    assert [event.sensor for event in case.readings.events] == ["M01", "M17", "M22", "M02"]


def test_sphere_sequences_with_company_are_left_out(tmp_path):
    for sequence, other in (("00001", "living,5"), ("00002", "bed1,1")):
        (folder := tmp_path / "train" / sequence).mkdir(parents=True)
        (folder / "location_0.csv").write_text("start,end,name,index\n10.0,20.0,living,5\n20.5,30.5,hall,3\n")
        (folder / "pir.csv").write_text(f"start,end,name,index\n12,13,{other}\n10,11,living,5\n")
    table = pirtrack.benchmark(sphere=tmp_path, tasks="sphere").table().set_index("method")
    assert table.loc["last room", ["data", "cases", "mean"]].tolist() == ["real", 1, 0.5]
    (folder / "pir.csv").write_text("begin,stop\n1,2\n")
    with pytest.raises(InputError, match=r"pir\.csv: is not as SPHERE publishes it"):
        sphere_task(tmp_path)


def test_the_published_casas_logs_all_give_a_case(shared_data):
    assert [set(case.true_people) for case in casas_task(shared_data / "real/casas").cases()] == [{2}] * 13
