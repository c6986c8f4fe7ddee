import io
from datetime import UTC

import pytest

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.cells import cell_text, text_cell
from pirtrack.formats.clock import Clock
from pirtrack.formats.site_file import load_site
from pirtrack.formats.tracks import Stay, read_tracks, read_truth, write_tracks, writing_rooms
from pirtrack.frames import Frame, Person, RoomState

CLEAN = "time,track,x,y,room\n0.1,1,1.5,0.8,living\n0.1,2,3.125,2,living\n0.2,,,,\n0.3,2,,,hall\n"
FRAMES = [
    Frame(0.1, (Person(1, 1.5, 0.8, "living"), Person(2, 3.125, 2, "living"))),
    Frame(0.2),
    Frame(0.3, (Person(2, room="hall"),)),
]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "tracks.csv").write_bytes(text.encode())
        return tmp_path / "tracks.csv"

    return save


def written(frames, clock=None):
    write_tracks(file := io.StringIO(), frames, clock or Clock())
    return file.getvalue()


def test_the_rows_that_are_written():
    assert written(FRAMES).splitlines() == [
        "time,track,x,y,room,zone,name,spread,confidence",
        "0.100,1,1.500,0.800,living,,,,",
        "0.100,2,3.125,2.000,living,,,,",
        "0.200,,,,,,,,",
        "0.300,2,,,hall,,,,",
    ]


@pytest.mark.parametrize("clock", [Clock(), Clock(dated=True), Clock(True, UTC)], ids=str)
def test_everything_comes_back(saved, clock):
    frames = [*FRAMES, Frame(0.400001, (Person(7, -1, 2, "=1+1", 'a "b", c; d', "Zoë", 0.25),), 0.5), Frame(0.5, (), 0)]
    assert read_tracks(saved(written(frames, clock))) == (frames, clock)
    assert read_tracks(saved(written([])))[0] == []


@pytest.mark.parametrize(("room", "times"), [("hall", ["0", "2"]), ("living", ["0", "1", "2"])])
def test_a_repeated_frame_is_left_out_except_in_an_analog_room(room, times):
    frames = [Frame(0, (Person(1, room=room),)), Frame(1, (Person(1, room=room),)), Frame(2), Frame(3)]
    write_tracks(file := io.StringIO(), frames, Clock(), header=False, site=load_site("flat"))
    assert [line[0] for line in file.getvalue().splitlines()] == times


def test_a_room_gets_a_row_at_first_and_then_when_it_changes():
    hall, bath = RoomState("=hall", 1, 0.97, True), RoomState("bath", 0, 0, False)
    states = [(hall, bath), (hall, RoomState("bath", 0, 0.0001, False)), (hall, RoomState("bath", 0, 0.2, True))]
    frames = [Frame(time, rooms=rooms) for time, rooms in enumerate([*states, ()])]
    assert list(writing_rooms(file := io.StringIO(), frames, Clock())) == frames
    assert file.getvalue().splitlines() == [
        "time,room,count,probability,occupied",
        "0.000,'=hall,1,0.970,1",
        "0.000,bath,0,0.000,0",
        "2.000,bath,0,0.200,1",
        "3.000,'=hall,,,",
        "3.000,bath,,,",
    ]


def test_frames_a_hair_apart_stay_two(saved):
    assert len(read_tracks(saved(written([Frame(1.0), Frame(1.0000001)])))[0]) == 2


@pytest.mark.parametrize("text", ["=1+1", "+x", "-x", "@x", " =x", "'=x"])
def test_a_spreadsheet_will_not_run_a_name(text):
    assert text_cell(text) == f"'{text}"
    assert cell_text(text_cell(text)) == text


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy walk;;;;\r\n\r\n" + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        CLEAN.replace("time,track,x,y,room", "Time (s),Track,X (m),Y (m),ROOM"),
        "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
        "time,track,x,y,room\n0.1,1.0,1.5,0.8,living\n0.3,2.0,,,hall\n0.1,2.0,3.125,2,living\n0.2\n",
        CLEAN.replace(",,,,", ",NA,NA,NA,NA"),
        CLEAN.replace("0.1,1,", "0.1,Ann,").replace("0.1,2,", "0.1,Bo,").replace("0.3,2,", "0.3,Bo,"),
        CLEAN.rstrip(),
    ],
)
def test_tracks_are_the_same_however_they_are_saved(saved, text):
    assert read_tracks(saved(text))[0] == FRAMES


def test_one_walker_needs_no_track_column(saved):
    assert read_tracks(saved("time,x,y\n0,1,2\n"))[0] == [Frame(0, (Person(1, 1, 2),))]


@pytest.mark.parametrize("row", ["0.4,1,one,2,hall\n", "99999999,1,1,2,hall\n", "0.4,1,1.5", "0.4,2,,,ha"])
def test_a_bad_row_is_skipped_by_name(saved, row):
    with pytest.warns(InputWarning, match="line 6: skipped"):
        assert read_tracks(saved(CLEAN + row))[0] == FRAMES


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("time,s1\n0,512\n", "needs the columns"),
        ("x,y\n1,2\n", "not a tracks file"),
        (CLEAN + "0.3,2,1,1,hall\n", "line 6: track 2 is in two places"),
        (CLEAN + "0.4,2,1,,hall\n", "line 6: has only one of x and y"),
        (CLEAN + "0.4,,1,1,hall\n", "line 6: has a place but no track"),
        ("time,x,y\n12:00:00,1,2\n", "no date"),
        ("start,end,room\n0,5,hall\n", "lists stays"),
    ],
)
def test_what_is_not_tracks_is_refused(saved, text, cause):
    with pytest.raises(InputError, match=cause):
        read_tracks(saved(text))


def test_a_diary_of_rooms(saved):
    with pytest.warns(InputWarning, match="line 4: skipped: ends before it starts"):
        stays, _ = read_truth(saved("Room,Start,End\nbath,5,9\nhall,0,5\nhall,9,8\n"))
    assert stays == [Stay(0, 5, "hall"), Stay(5, 9, "bath")]
