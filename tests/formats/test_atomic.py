import os
import stat

import pytest

from pirtrack.errors import InputError
from pirtrack.formats.atomic import replacing


def test_a_file_appears_only_when_it_is_whole(tmp_path):
    with replacing(tmp_path / "a.csv") as draft:
        draft.write_text("new")
        assert draft.suffix == ".csv" and not (tmp_path / "a.csv").exists()
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "new")]


@pytest.mark.parametrize("failure", [InputError, KeyboardInterrupt])
def test_a_failure_keeps_the_earlier_file_and_leaves_nothing_else(tmp_path, failure):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(failure), replacing(tmp_path / "a.csv") as draft:
        draft.write_text("half")
        raise failure
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]


def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    (tmp_path / "a").touch(0o600)
    (tmp_path / "link").symlink_to("a")
    with replacing(tmp_path / "link") as draft:
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
        draft.write_text("new")
    assert (tmp_path / "link").is_symlink() and (tmp_path / "a").read_text() == "new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with replacing(tmp_path / "pipe") as draft:
        assert draft == tmp_path / "pipe"
    assert (tmp_path / "pipe").is_fifo()


@pytest.mark.parametrize(("name", "cause"), [(".", "is a folder"), ("missing/a.csv", "there is no folder")])
def test_a_place_that_cannot_hold_a_file_is_refused(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause), replacing(tmp_path / name):
        pass


def test_an_error_names_the_file_and_not_its_draft(tmp_path):
    with pytest.raises(NotADirectoryError) as error, replacing(tmp_path / "a.csv") as draft:
        list(draft.iterdir())
    assert error.value.filename == str(tmp_path / "a.csv")
