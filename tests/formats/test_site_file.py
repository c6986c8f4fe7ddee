"""Site files, and what each mistake in one is told."""

import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pirtrack.errors import InputError, InputWarning
from pirtrack.formats.site_file import MAX_SITE_BYTES, example_names, load_site, site_from_table

SITE = """name = "Flat"
[[room]]
name = "living"
outline = [[0, 0], [4, 0], [4, 3], [0, 3]]
[[room]]
name = "hall"
[[door]]
joins = ["living", "outside"]
at = [0, 1.5]
[[zone]]
name = "sofa"
outline = [[2, 0], [3, 0], [3, 1]]
[[sensor]]
id = "s1"
kind = "analog"
room = "living"
position = [2, 1.5, 2.6]
radius = 1.2
[[sensor]]
id = "pir"
kind = "binary"
room = "hall"
"""
MISTAKES = [
    ('"living", "outside"', '"livng", "outside"', "door 1: there is no room 'livng'; did you mean 'living'?"),
    ('"living", "outside"', '"living", "living"', "door 1: joins 'living' to itself"),
    ("at = [0, 1.5]", "at = [9, 1.5]", "door 1: [9.0, 1.5] is 5.00 m outside room 'living'"),
    ("[2, 1.5, 2.6]", "[6, 1.5, 2.6]", "sensor 's1': [6.0, 1.5, 2.6] is 2.00 m outside room 'living'"),
    ("[2, 1.5, 2.6]", "[2, 1.5]", "sensor 's1': position: item 3: is missing"),
    ("[2, 1.5, 2.6]", "[2, 1.5, 1]", "sensor 's1': is only 1.0 m high"),
    ("[2, 1.5, 2.6]", "[2, nan, 2.6]", "sensor 's1': position: item 2: input should be"),
    ("position = [2, 1.5, 2.6]", "", "sensor 's1': needs a position"),
    ("[4, 0], [4, 3]", "[4, 3], [4, 0]", "room 'living': outline: crosses itself"),
    ("[3, 0], [3, 1]", "[3, 0], [3, 0]", "zone 'sofa': outline: needs at least three different corners"),
    ("[4, 0], [4, 3]", "[400, 0], [400, 3]", "room 'living': is 400 m across"),
    ("radius = 1.2", "raduis = 1.2", "sensor 's1': unknown key 'raduis'; did you mean 'radius'?"),
    ("radius = 1.2", "", "sensor 's1': needs to say what it sees"),
    ("radius = 1.2", "radius = 1.2\nheading = 0", "sensor 's1': has both radius and heading"),
    ("radius = 1.2", "radius = 1.2\nfov = 60", "sensor 's1': fov, range and facets describe a wall sensor"),
    ("radius = 1.2", "radius = -1", "sensor 's1': radius: input should be greater than 0"),
    ("radius = 1.2", "radius = 1,2", "is not valid TOML"),
    ("radius = 1.2", "sees = [[7, 7], [8, 7], [8, 8]]", "sensor 's1': sees nothing of room 'living'"),
    ('kind = "binary"', 'kind = "digital"', "sensor 'pir': kind: input should be 'analog', 'binary', 'presence'"),
    ('kind = "binary"', 'kind = "contact"\nleads_to = "living"', "sensor 'pir': no door joins 'hall' and 'living'"),
    ('id = "pir"', 'id = "s1"', "sensor 's1': is listed twice"),
    ('id = "pir"', "", "sensor 2: id: is missing"),
    ('name = "hall"', 'name = "outside"', "room 'outside': that name stands for"),
    ("[[zone]]", "[zone]", "zone: should be written [[zone]]"),
    ("[[zone]]", "[[zoen]]", "unknown key 'zoen'; did you mean 'zone'?"),
    ('[[sensor]]\nid = "pir"', '[[sensors]]\nid = "pir"', "unknown key 'sensors'; did you mean 'sensor'?"),
    ("[2, 1.5, 2.6]", "[2, 1.5, 260]", "sensor 's1': is 260 m high"),
    ("at = [0, 1.5]", "width = 90", "door 1: width: is 90 m, and may be 60; give lengths in metres"),
    ("at = [0, 1.5]", "at = [0, 1,5]", "door 1: at: has 3 items, and may have 2"),
    ('"binary"', "binary", "is not valid TOML: Invalid value (at line 21, column 8); write text in straight quotes"),
    ('room = "hall"', 'room = "outside"', "sensor 'pir': 'outside' has no sensors"),
    ('name = "hall"', 'name = "Outside"', "room 'Outside': that name stands for"),
    ('name = "Flat"', "version = 99\nstoreys = 2", "version 99 is unknown"),
    (SITE, "", "there is no [[room]]"),
    (SITE, "a = " + "[" * 5000, "is not valid TOML"),
]


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    def load(text, encoding="utf-8", path=tmp_path_factory.mktemp("sites") / "site.toml"):  # noqa: B008
        path.write_bytes(text.encode(encoding))
        return load_site(path)

    return load


@pytest.mark.parametrize(("right", "wrong", "message"), MISTAKES, ids=[message for *_, message in MISTAKES])
def test_a_mistake_gets_its_place_and_cause(load, right, wrong, message):
    with pytest.raises(InputError) as error:
        load(SITE.replace(right, wrong))
    assert f"site.toml: {message}" in str(error.value)


def test_a_file_saved_on_windows(load):
    assert load("\ufeff" + SITE.replace("\n", "\r\n")) == load(SITE)
    with pytest.raises(InputError, match="not UTF-8"):
        load(SITE, "utf-16")


def test_a_zone_in_no_room_is_named(load):
    far = SITE.replace("[[2, 0], [3, 0], [3, 1]]", "[[200, 0], [300, 0], [300, 100]]")
    with pytest.warns(InputWarning, match="zone 'sofa': lies in no room"):
        load(far.replace('name = "hall"', 'name = "hall"\noutline = [[4, 0], [6, 0], [6, 3]]'))
    with warnings.catch_warnings(action="error"):
        load(far)  # the hall may be anywhere


def test_a_huge_file_is_refused(load):
    with pytest.raises(InputError, match="the limit for a site file"):
        load("#" * (MAX_SITE_BYTES + 1))


@pytest.mark.parametrize("name", example_names())
def test_examples_load_by_name_and_survive_a_round_trip(name):
    site = load_site(name)
    assert site.sensors
    assert site_from_table(site.model_dump(by_alias=True, exclude_defaults=True), name) == site


VALUES = [
    "1",
    "-1",
    "1e308",
    "inf",
    "true",
    '""',
    '"x"',
    "[]",
    "[1]",
    "[[1]]",
    "[[], [], []]",
    "{}",
    "{a = 1}",
    "12:00:00",
]


@settings(max_examples=300)
@given(
    st.sampled_from(range(SITE.count("\n"))),
    st.sampled_from(VALUES),
    st.sampled_from([None, "room", "rooms", "heading"]),
)
def test_any_wrong_value_gives_a_site_or_one_line(load, line, value, key):
    lines = SITE.splitlines()
    lines[line] = f"{key or lines[line].split(' =')[0].strip('[]')} = {value}"
    try:
        assert load("\n".join(lines)).rooms
    except InputError as error:
        assert len(str(error).splitlines()) == 1
