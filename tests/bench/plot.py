#!/usr/bin/env python3
"""Draws time against size from the bench.json of `make bench`. Needs Matplotlib."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, help="bench.json, with the groups sizes and tiny")
    parser.add_argument("picture", type=Path, help="ends in .svg or .png")
    arguments = parser.parse_args()
    results = json.loads(arguments.results.read_text())
    if not results["curves"]:
        parser.error(f"{arguments.results} has neither of the groups sizes and tiny")

    figure = Figure(figsize=(8, 5), layout="constrained")
    axes = figure.subplots()
    for name, curve in sorted(results["curves"].items()):
        points = sorted(map(int, curve))
        microseconds = [curve[str(size)] * 1e6 for size in points]
        style = "o-" if name.startswith("fftd") else ".--"
        axes.plot(points, microseconds, style, markersize=4, label=name)
    axes.set_xscale("log", base=2)
    axes.set_yscale("log")
    axes.set_xlabel("points in one complex64 transform")
    axes.set_ylabel("median time from host memory to host memory, µs")
    axes.set_title(results["hardware"], fontsize="medium")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(arguments.picture)


if __name__ == "__main__":
    main()
