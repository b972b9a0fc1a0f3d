"""Trains Chemprop with its defaults on a table's own split, and prints its test score.

The table has the columns `smiles`, one target and `split`. The score is RMSE or ROC AUC.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score, root_mean_squared_error


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--seed", default="0")
    options = parser.parse_args()
    table = pd.read_csv(options.table)
    [target] = set(table.columns) - {"smiles", "split"}
    is_binary = table[target].isin([0, 1]).all()
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder) / "data.csv"
        table.replace({"split": {"valid": "val"}}).to_csv(data, index=False)
        command = [
            *(Path(sys.executable).with_name("chemprop"), "train", "--data-path", data),
            *("--smiles-columns", "smiles", "--target-columns", target, "--splits-column", "split"),
            *("--task-type", "classification" if is_binary else "regression"),
            *("--pytorch-seed", options.seed, "--data-seed", options.seed),
            *("--accelerator", "cpu", "--output-dir", folder),
        ]
        subprocess.run(command, stdout=sys.stderr, cwd=folder, check=True)
        predicted = pd.read_csv(Path(folder) / "model_0" / "test_predictions.csv")[target]
    score = roc_auc_score if is_binary else root_mean_squared_error
    print(score(table[target][table["split"] == "test"], predicted))


if __name__ == "__main__":
    main()
