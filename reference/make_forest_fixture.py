"""Writes what scikit-learn's trees and forests make of a table of counts, for the tests of `sshpool-forest`."""

import json
from pathlib import Path

import numpy as np
from sklearn.ensemble import GradientBoostingRegressor, RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

FIXTURE = Path(__file__).parent.parent / "crates/sshpool-forest/fixtures/scikit-learn.json"
TRAIN = 300  # the other rows are only predicted


def main() -> None:
    random = np.random.default_rng(0)
    counts = random.poisson(random.uniform(0.2, 2.0, 16), (500, 16))
    signal = counts[:, 0] * (counts[:, 1] > 0) - counts[:, 2] + np.sqrt(counts[:, 3] + counts[:, 4])
    numbers = (signal + random.normal(0, 0.5, len(counts))).round(3)
    classes = np.digitize(numbers, np.quantile(numbers, [1 / 3, 2 / 3]))
    x = counts[:TRAIN]
    gini = DecisionTreeClassifier(max_depth=3, min_samples_leaf=3, random_state=0).fit(x, classes[:TRAIN])
    squares = DecisionTreeRegressor(max_depth=5, min_samples_leaf=3, random_state=0).fit(x, numbers[:TRAIN])
    forest = RandomForestClassifier(400, random_state=0).fit(x, classes[:TRAIN])
    boosted = GradientBoostingRegressor(random_state=0).fit(x, numbers[:TRAIN])
    fixture = {
        "train": TRAIN,
        "counts": counts,
        "numbers": numbers,
        "classes": classes,
        "gini_tree": gini.predict_proba(x).round(5),
        "squares_tree": squares.predict(x).round(5)[:, None],
        "forest": forest.predict_proba(counts[TRAIN:]).round(3),
        "boosted": boosted.predict(counts[TRAIN:]).round(3)[:, None],
    }
    FIXTURE.parent.mkdir(exist_ok=True)
    FIXTURE.write_text(json.dumps(fixture, default=np.ndarray.tolist, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
