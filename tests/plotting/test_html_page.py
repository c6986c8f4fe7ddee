import re

from pirtrack.plotting.html_page import Comparison, Report


def test_results_stand_beside_the_published_ones_and_say_where_they_came_from():
    report = Report("Title", "A paper", simulated=True)
    report.compare("Results", [Comparison("Named", 0.8125, 0.825, ".1%"), Comparison("Walks", 12)])
    assert [re.split(r"\s\s+", line.strip()) for line in report.summary().splitlines()] == [
        ["Ours (simulated)", "Published (real)"],
        ["Named", "81.2%", "82.5%"],
        ["Walks", "12", "\N{EN DASH}"],
    ]
    assert "<td>81.2%</td><td>82.5%</td>" in report.html()
    assert "simulated" not in Report("Title", "A paper", simulated=False).html()


def test_the_page_needs_no_other_file_and_shows_names_as_text():
    name = r"<script>$\nonsense$"
    report = Report(name, name, simulated=False)
    report.section(name, name)
    report.table(name, [name], [[name]])
    with report.figure(name) as axes:
        axes.set_title(name)
    page = report.html()
    assert "<script" not in page
    assert {link.split(":")[0] for link in re.findall(r'(?:src|href)="([^"#][^"]*)', page)} == {"data"}
