"""Runs Switchboard, Open WebUI and LiteLLM side by side, and prints each target with its ratio.

    python -m tests.benchmarks [--alone] [--runs 3] [PART ...]

Needs Linux and two cores: servers get core 0, and the model and the load get core 1.
"""

import argparse
import os
import statistics
import sys
from collections import defaultdict

from tests.benchmarks import moving_in, page, products, serving
from tests.benchmarks.targets import TARGETS, Target

# Each yields a row's name, a product's name and a figure, once for each run.
PARTS = {"serving": serving.figures, "page": page.figures, "moving-in": moving_in.figures}


def collect(parts, names, runs):
    rows = defaultdict(lambda: defaultdict(list))
    with products.upstream():
        for part in parts:
            for row, product, figure in PARTS[part](names, runs):
                print(f"{row}: {product}: {figure:,.1f}", file=sys.stderr)
                rows[row][product].append(figure)
    return rows


def shown(figure):
    return "" if figure is None else f"{figure:,.{int(0 < figure < 100)}f}".removesuffix(".0")


def print_table(rows, names):
    print(f"| | {' | '.join(names)} | Ratio | Target | |\n{'|---' * (len(names) + 4)}|")
    for row, runs in rows.items():
        target = TARGETS.get(row, Target())
        # A limit must hold in every run.
        summary = statistics.median if target.limit is None else max
        figures = {product: summary(values) for product, values in runs.items()}
        cells = [shown(figures.get(name)) for name in names]
        print(f"| {' | '.join([row, *cells, *target.verdict(figures)])} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--alone", action="store_true", help="without the peers")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    options = parser.parse_args()
    # Or a peer would compile its source at every start.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    names = [products.OURS] if options.alone else list(products.PRODUCTS)
    print_table(collect(options.parts or PARTS, names, options.runs), names)


main()
