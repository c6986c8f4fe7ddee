"""python -m benchmarks [NAME ...] [--quick | --write]"""

import argparse
import pkgutil
from importlib import import_module

import benchmarks
from benchmarks._manual import PAGE, marked, tables, with_tables


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(benchmarks.__path__) if not module.name.startswith("_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=benchmarks.__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}; all by default")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--quick", action="store_true", help="a reduced size, to see that they run")
    mode.add_argument("--write", action="store_true", help=f"write their tables into {PAGE.name}; all there by default")
    arguments = parser.parse_args()
    known = [*marked(PAGE.read_text())] if arguments.write else names
    if unknown := set(arguments.names) - set(known):
        parser.error(f"{unknown.pop()!r} is not one of {', '.join(known)}")
    for name in arguments.names or known:
        module, figures = import_module(f"benchmarks.{name}"), []
        print(f"\n{name}: {module.__doc__}")
        for figure in module.run(arguments.quick):
            label = f"{figure.name}: {figure.column}" if figure.column else figure.name
            print(f"  {label:80} {figure.text}", flush=True)
            figures.append(figure)
        if arguments.write and (text := tables(figures)):
            PAGE.write_text(with_tables(PAGE.read_text(), name, text))


if __name__ == "__main__":
    main()
