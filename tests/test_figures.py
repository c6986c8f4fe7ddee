import pkgutil

import benchmarks
from benchmarks import Figure
from benchmarks._manual import PAGE, marked, tables, with_tables


def test_figures_with_columns_become_tables():
    figures = [
        Figure("flat", 0.123, "m", "ours"),
        Figure("only printed", 1.0),
        Figure("flat", 0.996, "%", "timer"),
        Figure("house", 0.5, "%", "timer"),
        Figure("a year", 1234.5, "s", "CPU"),
    ]
    assert tables(figures) == (
        "|  | ours | timer |\n|---|---|---|\n| flat | 0.12 m | 99.6% |\n| house |  | 50% |\n"
        "\n|  | CPU |\n|---|---|\n| a year | 1,234 s |\n"
    )


def test_a_benchmark_rewrites_only_its_own_tables():
    page = "Text\n<!--a-->\nold\n<!--/a-->\nMore\n<!--b-->\nkept\n<!--/b-->\n"
    assert with_tables(page, "a", "new \\1\n") == page.replace("old", "new \\1")


def test_benchmarks_write_every_table_of_the_page():
    page = PAGE.read_text()
    assert marked(page).keys() <= {module.name for module in pkgutil.iter_modules(benchmarks.__path__)}
    for name in marked(page):
        page = with_tables(page, name, "")
    assert "|---" not in page
