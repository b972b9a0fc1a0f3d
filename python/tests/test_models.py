"""Tasks, confidence, reasons, and how a fit behaves beside other Python."""

import _thread
import os
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from sshpool import MODELS, GraphClassifier, GraphRegressor

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("name", MODELS)
def test_every_model_fits_predicts_and_explains(toy, name):
    model = GraphClassifier(name, epochs=1).fit(*toy)
    assert np.allclose(model.predict_proba(toy[0]).sum(axis=1), 1)
    assert model.explain(toy[0], 3).attributions.shape == (len(toy[0][3]),)


@pytest.mark.parametrize("labels", [("10", "2"), (10, 2), (True, False), (1.0, -1.0), ("b", "a"), ("007", "7")])
def test_classes_keep_their_type_and_their_columns(toy, tmp_path, labels):
    y = np.array(labels * 60)
    model = GraphClassifier("forest").fit(toy[0], y)
    assert list(model.classes_) == sorted(labels) and model.predict(toy[0]).dtype == y.dtype
    assert np.array_equal(model.classes_[model.predict_proba(toy[0]).argmax(axis=1)], y)
    model.save(tmp_path / "model.safetensors")
    assert GraphClassifier.load(tmp_path / "model.safetensors").score(toy[0], y) == 1
    with pytest.raises(ValueError, match="no GraphRegressor"):
        GraphRegressor.load(tmp_path / "model.safetensors")


def test_a_missing_class_is_no_class(toy):
    graphs, classes = toy
    gaps = [np.nan, *classes[1:].tolist()]
    with pytest.raises(ValueError, match="graph 0 has no class"):
        GraphClassifier("forest").fit(graphs, gaps)
    model = GraphClassifier("forest").fit(graphs, classes)
    assert model.score(graphs, gaps) == model.score(graphs, pd.Series(gaps, dtype="string")) == 1


def test_several_targets_with_gaps(toy):
    graphs, classes = toy
    y = pd.DataFrame({"icy": classes == "ice", "large": [len(graph) > 8 for graph in graphs]}).astype("Float64")
    y.iloc[::7, 0] = pd.NA
    model = GraphClassifier("forest").fit(graphs, y)
    assert model.target_names_ == ["icy", "large"] and model.score(graphs, y) > 0.95
    assert model.predict_confidence(graphs).possible.shape == (120, 2, 2)
    assert GraphRegressor("forest").fit(graphs, 3 * y).score(graphs, 3 * y) > 0.9


def test_confidence(toy):
    graphs, classes = toy
    sizes, odd = np.array([len(graph) for graph in graphs]), nx.complete_graph(30)
    nx.set_node_attributes(odd, {node: {"colour": "red", "size": 0.5} for node in odd})
    found = GraphRegressor(epochs=5, ensemble=2).fit(graphs, sizes).predict_confidence([*graphs, odd], 0.9)
    assert np.mean((found.low[:-1] <= sizes) & (sizes <= found.high[:-1])) > 0.7 and np.isfinite(found.high).all()
    assert found.unfamiliar[-1] and found.unfamiliar.mean() < 0.2 and (found.spread > 0).all()
    sets = GraphClassifier(epochs=20).fit(graphs, classes).predict_confidence(graphs)
    assert sets.possible[np.arange(120), np.arange(120) % 2].mean() > 0.9 and not sets.possible.all()


def test_attributions_follow_a_molecules_own_order_of_atoms():
    smiles = [f"{'C' * length}{end}" for length in range(2, 22) for end in ("Cl", "O")]
    model = GraphClassifier("forest").fit(smiles, ["Cl" in text for text in smiles])
    molecule = Chem.RenumberAtoms(Chem.AddHs(Chem.MolFromSmiles("ClCCC")), [4, 2, 1, 3, 5, 6, 0, 7, 8, 9, 10])
    found, plain = model.explain(molecule), model.explain("ClCCC")
    assert np.allclose(found.attributions[[6, 2, 1, 3]], plain.attributions) and plain.attributions.argmax() == 0
    assert all(molecule.GetBondBetweenAtoms(*map(int, edge)) for edge in found.edges)
    assert found._repr_html_().startswith("<iframe") and "<svg" in found.page


def test_groups_stay_on_one_side(toy):
    groups = np.arange(120) // 6
    split = GraphClassifier("forest").fit(*toy, groups=groups).report_["split"]
    assert split["valid"] and not split["test"] and not set(groups[split["train"]]) & set(groups[split["valid"]])


def test_other_threads_run_during_a_fit_and_ctrl_c_stops_it(toy):
    # A shell's background job starts with that signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    model = GraphClassifier(epochs=5_000)
    threading.Timer(0.5, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*toy)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(toy[0])


def test_progress_goes_to_stderr(toy, capfd):
    GraphClassifier(epochs=2, verbose=True).fit(*toy)
    said = capfd.readouterr()
    assert "epoch 2/2" in said.err and not said.out


@pytest.mark.parametrize(
    ("parameters", "error", "cause"),
    [
        ({"model": "sshpol"}, ValueError, "sshpool"),
        ({"settings": {"model.widht": 3}}, ValueError, "widht"),
        ({"epochs": -1}, ValueError, "epochs"),
        ({"backend": "tpu"}, ValueError, "wgpu"),
        ({"threads": 0}, ValueError, "threads"),
        ({"config": "missing.toml"}, ValueError, "missing.toml"),
    ],
)
def test_a_bad_parameter_is_named(toy, parameters, error, cause):
    with pytest.raises(error, match=cause):
        GraphClassifier(**parameters).fit(*toy)


def test_it_needs_only_numpy():
    absent = "sys.modules.update(dict.fromkeys(['sklearn', 'scipy', 'pandas', 'networkx', 'rdkit', 'torch']))"
    work = "import sshpool; assert sshpool.GraphClassifier('forest').fit(['CO', 'CN'] * 9, [0, 1] * 9).predict(['CN'])"
    subprocess.run([sys.executable, "-c", f"import sys; {absent}; {work}"], check=True)


@pytest.mark.parametrize("page", ["README.md", "docs/guide/python.md"])
def test_the_manuals_python_runs(page, tmp_path, monkeypatch):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)
    os.symlink(ROOT / "datasets", tmp_path / "datasets")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(blocks), {})
    assert blocks
