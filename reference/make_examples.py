#!/usr/bin/env python3
"""Draws the made-up payments and scans of the tutorials into a folder, such as datasets/examples."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

AREAS = ["frontal", "motor", "parietal", "temporal", "visual", "insula"]
REGIONS = [f"{side} {area}" for area in AREAS for side in "LR"]


def payments(random: np.random.Generator, customer: str, is_collecting: bool) -> list[tuple[str, str, str, float]]:
    """Most of a collector's payments come in, and most of anyone else's go out."""
    rows = []
    for _ in range(random.integers(9, 14)):
        ends = [customer, f"{customer}-{random.integers(8)}"]
        if random.random() < (0.85 if is_collecting else 0.15):
            ends.reverse()
        rows.append((customer, ends[0], ends[1], round(random.lognormal(4, 0.7), 2)))
    return rows


def write_payments(folder: Path, first: int, count: int, labelled: bool) -> None:
    random, graphs, edges = np.random.default_rng(first), [], []
    for number in range(first, first + count):
        is_collecting = number % 2 == 1
        edges += payments(random, f"c{number}", is_collecting)
        graph = {"graph": f"c{number}", "years_open": random.integers(1, 12 if is_collecting else 20)}
        if labelled:
            graph["account_frozen"] = "yes" if is_collecting else "no"
            graph["label"] = "collecting" if is_collecting else "ordinary"
        graphs.append(graph)
    folder.mkdir(exist_ok=True)
    pd.DataFrame(graphs).to_csv(folder / "graphs.csv", index=False)
    pd.DataFrame(edges, columns=["graph", "source", "target", "amount"]).to_csv(folder / "edges.csv", index=False)


def scan(random: np.random.Generator, is_patient: bool) -> NDArray[np.float64]:
    """The two sides of an area move together. Two areas move against each other in patients, and else together."""
    signals = random.normal(size=(len(AREAS), 80)).repeat(2, axis=0) + random.normal(size=(len(REGIONS), 80))
    shared = random.normal(size=80) * 0.9
    signals[REGIONS.index("L frontal")] += shared
    signals[REGIONS.index("L parietal")] += -shared if is_patient else shared
    return np.asarray(np.corrcoef(signals))


def write_scans(folder: Path, new: Path) -> None:
    random, count = np.random.default_rng(0), 160
    for path in folder, new:
        path.mkdir(exist_ok=True)
    np.save(folder / "matrices.npy", np.stack([scan(random, at % 2 == 1) for at in range(count)]).astype("f4"))
    subjects = [(f"sub-{at + 1:03}", ["control", "patient"][at % 2], f"site-{at // 20 + 1}") for at in range(count)]
    pd.DataFrame(subjects, columns=["graph", "label", "site"]).to_csv(folder / "graphs.csv", index=False)
    pd.DataFrame({"node": REGIONS}).to_csv(folder / "nodes.csv", index=False)
    for at in range(2):
        matrix = pd.DataFrame(scan(random, at == 1), REGIONS, REGIONS)
        matrix.round(3).to_csv(new / f"sub-{count + at + 1}.csv")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    write_payments(folder / "payments", 0, 200, labelled=True)
    write_payments(folder / "new-payments", 200, 2, labelled=False)
    write_scans(folder / "scans", folder / "new-scans")


if __name__ == "__main__":
    main()
