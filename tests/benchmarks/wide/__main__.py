"""Times each feature through each door, at its usual size and ten times that, while two others chat.

    python -m tests.benchmarks.wide [--scales 1 10] [AREA ...]

An area is a module in areas/ with a `run(bench)`. It gets a new server for each size.
"""

import argparse
import importlib
import pkgutil
from collections import defaultdict

from tests.benchmarks.wide import areas
from tests.benchmarks.wide.bench import bench_at

AREAS = [module.name for module in pkgutil.iter_modules(areas.__path__)]


def collect(names, scales):
    rows = defaultdict(list)
    for name in names:
        area = importlib.import_module(f"{areas.__name__}.{name}")
        for scale in scales:
            with bench_at(scale) as bench:
                area.run(bench)
            for timing in bench.timings:
                rows[timing.feature, timing.door].append(timing)
    return rows


def print_table(rows):
    print("| Feature | Door | Sizes | ms | Another's stream is held, ms | Another's send waits, ms |")
    print("|---" * 6 + "|")
    for (feature, door), timings in rows.items():
        cells = [
            " → ".join(each.size for each in timings),
            " → ".join(f"{each.ms:,.{int(each.ms < 10)}f}" for each in timings),
            f"{max(each.stall_ms for each in timings):,.0f}",
            f"{max(each.others_wait_ms for each in timings):,.0f}",
        ]
        print(f"| {' | '.join([feature, door, *cells])} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--scales", nargs="+", type=int, default=[1, 10])
    parser.add_argument("areas", nargs="*", metavar="AREA", help=", ".join(AREAS))
    options = parser.parse_args()
    print_table(collect(options.areas or AREAS, options.scales))


main()
