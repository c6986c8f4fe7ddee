import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pirtrack.errors import InputError
from pirtrack.formats.site_file import EXAMPLES, example_names
from pirtrack.formats.site_text import ORIGIN, rewritten, with_origins, without_origins

TEXT = """# My home
name = "Home"  # as on the door

# The big one
[[room]]
name = "living"   # south side
outline = [
  [0, 0],  # by the piano
  [4, 0], [4, 3], [0, 3],
]

# Bought in 2024
[[sensor]]
id = "a"
kind = "binary"
room = "living"
# topic = "old/topic"

# ---- upstairs ----

# Ann's
[[room]]
name = "bed"

# Above the wardrobe
[[sensor]]
id = "b"
kind = "binary"
room = "bed"
"""


@pytest.mark.parametrize(
    "text", [TEXT, TEXT.replace("\n", "\r\n"), *((EXAMPLES / f"{name}.toml").read_text() for name in example_names())]
)
def test_an_unchanged_site_keeps_its_text(text):
    assert rewritten(text, with_origins(text)) == text


def test_a_change_touches_only_its_value():
    site = with_origins(TEXT)
    site["room"][0]["name"] = site["sensor"][0]["room"] = "lounge"
    site["room"][0]["outline"][2] = [4.5, 3]
    assert rewritten(TEXT, site) == TEXT.replace('"living"', '"lounge"').replace("[4, 3]", "[4.5, 3]")


def test_a_removed_entry_takes_only_its_own_comments():
    site = with_origins(TEXT)
    del site["sensor"][0]
    own = TEXT[TEXT.index("# Bought") : TEXT.index("# ---- upstairs")]
    assert rewritten(TEXT, site) == TEXT.replace(own, "")


def test_a_new_entry_follows_the_last_of_its_kind():
    site = with_origins(TEXT)
    site["room"].append({"name": "hall"})
    assert rewritten(TEXT, site) == TEXT.replace("# Above", '[[room]]\nname = "hall"\n\n# Above')


def test_inline_entries_stay_inline():
    text = '# short\nroom = [{name = "a"}, {name = "b"}]\n'
    site = with_origins(text)
    site["room"][1]["name"] = "c"
    site["door"].append({"joins": ["a", "c"]})
    result = rewritten(text, site)
    assert result.startswith("# short\nroom = [") and tomllib.loads(result) == without_origins(site)


def test_a_name_that_is_written_as_a_number_is_text_and_stays_as_written():
    text = "name = 101\n\n[[room]]\nname = 7\nfloor = 1\n\n[[door]]\njoins = [7, 8]\n"
    site = with_origins(text)
    assert (site["name"], site["door"][0]["joins"]) == ("101", ["7", "8"])
    site["room"][0]["use"] = "sit"
    assert rewritten(text, site) == text.replace("floor = 1\n", 'floor = 1\nuse = "sit"\n')


def test_a_text_that_cannot_be_kept_is_refused():
    text = 'name = """\n[[room]]\n"""\n[[room]]\nname = "a"\n'
    with pytest.raises(InputError, match="nothing was saved"):
        rewritten(text, with_origins(text))


@given(st.lists(st.text(min_size=1), max_size=3), st.text(min_size=1), st.sets(st.integers(0, 1)))
def test_any_names_and_removals_are_written_as_given(added, renamed, removed):
    site = with_origins(TEXT)
    site["sensor"][1]["topic"] = renamed
    site["room"] = [room for room in site["room"] if room[ORIGIN] not in removed] + [{"name": name} for name in added]
    result = rewritten(TEXT, site)
    assert tomllib.loads(result) == without_origins(site)
    assert "# Above the wardrobe\n[[sensor]]" in result
