"""Run every area's races, or those of the areas named."""

import argparse
import importlib
import pkgutil
from pathlib import Path

from benchmarks.harness import HEADER, Race, run


def main() -> None:
    names = (module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)]))
    areas = [name for name in names if name not in ("__main__", "harness", "peers")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("area", nargs="*", help=f"any of: {', '.join(areas)}")
    parser.add_argument("-k", default="", metavar="TEXT", help="only jobs whose name holds this")
    options = parser.parse_args()
    if unknown := set(options.area) - set(areas):
        parser.error(f"no area called {unknown.pop()!r}; choose from {', '.join(areas)}")
    met = []
    for area in options.area or areas:
        print(f"\n### {area}\n\n{HEADER}")
        races = importlib.import_module(f"benchmarks.{area}").races()
        wanted = (race for race in races if options.k in race.name)
        met += [run(race if isinstance(race, Race) else race.make()) for race in wanted]
    print(f"\n{sum(met)} of {len(met)} targets met")


if __name__ == "__main__":
    main()
