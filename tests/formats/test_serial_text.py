from binascii import crc_hqx

import pytest

from pirtrack.formats.serial_text import parse_line


@pytest.mark.parametrize(
    ("line", "values"),
    [
        ("s1:512,s2:498\r\n", {"s1": 512, "s2": 498}),
        ("512 498\t-1.5e1", {"value1": 512, "value2": 498, "value3": -15}),
        ("0,2.50,1:2.08", {"value1": 0, "value2": 2.5, "1": 2.08}),
        ("Left PIR = 512, Right PIR: 498,", {"Left PIR": 512, "Right PIR": 498}),
        ("s1:2,08;s2:1,7", {"s1": 2.08, "s2": 1.7}),
        ("2,5;s2:1.7", {"value1": 2.5, "s2": 1.7}),
        ("512,498", {"value1": 512, "value2": 498}),
    ],
)
def test_values_with_and_without_labels(line, values):
    assert parse_line(line) == (values, None, False)
    assert parse_line(f"13:30:30.079 -> {line}") == (values, "13:30:30.079", False)


@pytest.mark.parametrize(
    "line",
    [
        "",
        "ets Jun  8 2016 00:22:57",
        "rst:0x1 (POWERON_RESET)",
        "s1:512,s2:",
        "s1:5s1:512",
        "s1:1,s1:2",
        "nan",
        "1e999",
    ],
)
def test_boot_text_and_broken_lines_are_not_values(line):
    assert parse_line(line) is None


def test_half_a_line_does_not_shift_unlabelled_values(read):
    found = read(b"\xff\x00 boot\n98,3\n" + b"1,2,3\n" * 4 + b"1,21,2,3\n1,2,3\n", rate=10)
    assert found.signals == {f"value{n}": [(k / 10, n) for k in range(5)] for n in (1, 2, 3)}
    assert [warning.split(": ")[1] for warning in found.warnings] == ["line 1", "line 2", "line 7"]


def test_numbered_lines_keep_their_times_when_some_are_lost(read):
    found = read("".join(f"seq:{number},s1:500\n" for number in (65531, 65532, 65535, 0, 1)), rate=10)
    assert [time for time, _ in found.signals["s1"]] == [0, 0.1, 0.4, 0.5, 0.6]


def test_a_greeting_is_no_header(read):
    found = read("12:00:00.000 -> Ready, waiting time 60\n12:01:00.000 -> 1,4\n12:01:00.100 -> 2,4\n")
    assert found.signals["value1"] == [(0, 1), (0.1, 2)]


def test_a_last_value_cut_short_is_skipped(read):
    assert read("s1:512\ns1:513\ns1:5", rate=10).signals == {"s1": [(0, 512), (0.1, 513)]}


def sketch_line(number, value):
    body = f"seq:{number},s1:{value}"
    return f"{body},crc:{crc_hqx(body.encode(), 0) % 1000}\r\n"


def test_a_line_with_a_wrong_checksum_is_no_line():
    assert parse_line("12:00:00.000 -> " + sketch_line(7, 512)) == ({"seq": 7, "s1": 512}, "12:00:00.000", True)
    assert parse_line(sketch_line(7, 512).replace("512", "51")) is None


@pytest.mark.parametrize("separator", [",", ";", "\t", ", "])
def test_the_checksum_outlasts_a_spreadsheet(separator):
    line = sketch_line(7, 512).strip().replace(",", separator) + separator
    assert parse_line(line) == ({"seq": 7, "s1": 512}, None, True)
    assert parse_line(line.replace("512", "513")) is None


def test_the_sketchs_own_output_needs_no_option(read):
    lines = ["# Wi-Fi is up\n", sketch_line(997, 1), sketch_line(998, 2), "seq:999,s1:3\n", sketch_line(1, 4)]
    found = read("".join(lines))
    assert found.signals == {"s1": [(0, 1), (0.02, 2), (0.08, 4)]}
    assert found.warnings == ["a.csv: line 4: skipped: 'seq:999,s1:3' is not a whole line of values"]


def test_a_wrong_checksum_is_found_among_lines_that_look_alike(read):
    found = read(sketch_line(1, 512) + sketch_line(2, 512).replace("512", "513") + sketch_line(3, 514))
    assert found.signals == {"s1": [(0, 512), (0.04, 514)]}
    assert "line 2: skipped" in found.warnings[0]
