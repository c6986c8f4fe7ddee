"""By whichever route someone leaves the gallery, their name leaves the data folder."""

import sqlite3
import zlib
from contextlib import closing

import pytest

from pirtrack.formats.gallery import editing
from pirtrack.server.enrolment import Enrolling
from pirtrack.server.history.reader import History
from pirtrack.server.history.retention import DAY_S, Retention

NAME = "Annabel"


@pytest.fixture
def enrolled(released):
    """The name is long enough not to turn up in compressed bytes by chance."""
    released.time = History(released.data).span()[1] + 20
    with released.start().people.editing() as gallery:
        gallery.rename("Ann", NAME)
    released.wait(2, step=1)
    assert names_in_history(released) == {NAME}
    return released


def names_in_history(machine):
    return {person.name for frame in machine.history.frames() for person in frame.people} - {None}


def remove(machine):
    with editing(machine.data / "people.gallery") as gallery:
        gallery.remove(NAME)
    machine.wait(2, step=1)


def by_the_api(machine, _):
    machine.service.people.forget(NAME)


def label_by_label(machine, _):
    for key in list(machine.service.people.labels):
        with machine.service.people.editing() as gallery:
            gallery.discard(key)


def by_another_program(machine, _):
    remove(machine)


def by_another_program_while_stopped(machine, _):
    machine.stop()
    remove(machine)
    machine.start()


def by_the_command_while_stopped(machine, pirtrack):
    Enrolling(machine.service).begin("a browser", NAME, "corridor")
    machine.stop()
    pirtrack("gallery", "remove", machine.data / "people.gallery", NAME)


def after_the_gallery_was_lost(machine, _):
    machine.stop()
    (machine.data / "people.gallery").write_bytes((machine.data / "people.gallery").read_bytes()[:900])
    people = machine.start().people
    assert people.former_names == [NAME] and names_in_history(machine) == {NAME}
    people.forget(NAME)


ROUTES = [by_the_api, label_by_label, by_another_program, by_another_program_while_stopped]


@pytest.mark.parametrize("route", [*ROUTES, by_the_command_while_stopped, after_the_gallery_was_lost])
def test_a_name_is_gone_from_every_file(enrolled, route, pirtrack):
    route(enrolled, pirtrack)
    if service := enrolled.service:
        assert not (service.people.names or service.people.former_names)
        assert {person.name for person in service.frame.people} <= {None}
    assert not names_in_history(enrolled)
    assert len(enrolled.history.walks()) <= 7 and {each.name for each in enrolled.history.walks()} <= {None}
    contents = [path.read_bytes() for path in enrolled.data.rglob("*") if path.is_file()]
    with closing(sqlite3.connect(enrolled.data / "history.sqlite")) as database:
        contents += [zlib.decompress(note) for (note,) in database.execute("SELECT json FROM notes")]
    assert not any(NAME.encode() in content for content in contents)


def test_a_missing_or_another_gallery_forgets_nobody(enrolled, tmp_path):
    assert enrolled.restart(gallery=tmp_path / "another.gallery").people.former_names == [NAME]
    enrolled.restart()
    (enrolled.data / "people.gallery").unlink()
    enrolled.wait(2, step=1)
    assert enrolled.service.people.former_names == [NAME] and names_in_history(enrolled) == {NAME}


def test_two_people_who_are_merged_share_a_past_and_a_verdict_can_be_corrected(enrolled):
    people = enrolled.service.people
    newest = people.walks()[0].walk.key
    people.name_walk(newest, "Bo")
    with people.editing() as gallery:
        gallery.add("Bo", gallery.people[NAME])
    assert names_in_history(enrolled) == {"Bo"}
    people.correct_walk(newest, None)
    assert [each.name for each in people.walks(3)] == [None, "Bo", "Bo"]


def test_the_owner_of_a_phone_can_be_forgotten_once_the_site_has_lost_it(machine):
    phone = f'    {{id = "phone", kind = "person", name = "{NAME}"}},\n'
    machine.edit("sensor = [\n", "sensor = [\n" + phone)
    machine.edit('name = "Home"', "residents = 1")
    machine.start()
    machine.say("phone", True)
    machine.stay("kitchen", 600)
    service = machine.restart()
    assert names_in_history(machine) == {NAME} and not service.former_names
    machine.edit(phone, "")
    assert service.former_names == [NAME]
    service.people.forget(NAME)
    machine.stay("kitchen", 120)
    assert not names_in_history(machine) and not service.former_names
    assert NAME not in (machine.data / "site.json").read_text()


def test_recent_walks_expire_with_the_readings(released):
    service = released.start(retention=Retention(readings_days=600 / DAY_S))
    assert len(service.people.walks()) == 10
    released.stay("kitchen", 720, "cooker")
    assert not service.people.walks() and not any(each.signals for each in service.history.readings())
