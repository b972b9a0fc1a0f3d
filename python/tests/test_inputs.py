"""Each kind of input is read as the command line reads it, and a bad one is named."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from scipy import sparse
from sshpool import FitWarning, Graph, GraphClassifier, GraphRegressor, from_tables


def assert_same_model(model, file, graphs):
    saved = type(model).load(file)
    predict = "predict_proba" if isinstance(model, GraphClassifier) else "predict"
    assert np.array_equal(getattr(model, predict)(graphs), getattr(saved, predict)(graphs))


def test_a_path_gives_the_very_file_of_the_command_line(command, tmp_path):
    command("--dataset", "builtin", "--epochs", "2", "--seed", "3", "--out", "run")
    model = GraphClassifier(epochs=2, seed=3).fit("builtin")
    model.save(tmp_path / "ours.safetensors")
    assert (tmp_path / "ours.safetensors").read_bytes() == (tmp_path / "run/model.safetensors").read_bytes()
    assert model.report_["test"] == json.loads((tmp_path / "run/scores.json").read_text())["test"]
    assert model.score("builtin") > 0.5


def test_networkx_is_read_like_its_files(toy, command, tmp_path):
    (tmp_path / "graphs").mkdir()
    for at, (graph, label) in enumerate(zip(*toy, strict=True)):
        nx.write_graphml(nx.Graph(graph, label=str(label)), tmp_path / f"graphs/{at:03}.graphml")
    command("--dataset", "graphs", "--epochs", "2", "--out", "run")
    model = GraphClassifier(epochs=2, hold_out_test=True).fit(*toy)
    assert_same_model(model, tmp_path / "run/model.safetensors", toy[0])
    assert np.array_equal(model.predict_proba(toy[0]), model.predict_proba(tmp_path / "graphs"))


def test_molecules_in_every_form(examples, command, tmp_path):
    table = pd.read_csv(examples / "molecules.csv")
    command("--dataset", examples / "molecules.csv", "--target", "logP", "--epochs", "2", "--out", "run")
    model = GraphRegressor(epochs=2, target="logP", hold_out_test=True).fit(table)
    assert_same_model(model, tmp_path / "run/model.safetensors", table)
    expected, smiles = model.predict(table), table["smiles"]
    for form in (smiles, list(smiles), smiles.to_numpy(), table[["smiles"]].to_numpy(), smiles.map(Chem.MolFromSmiles)):
        assert np.allclose(model.predict(form), expected, atol=1e-5)


def test_tables_are_read_like_their_folder(examples, command, tmp_path):
    edges, graphs = (pd.read_csv(examples / f"payments/{name}.csv") for name in ("edges", "graphs"))
    config = examples / "payments.toml"
    command("--dataset", examples / "payments", "--config", config, "--epochs", "2", "--out", "run")
    model, listed = GraphClassifier(epochs=2, config=config, hold_out_test=True), from_tables(edges, None, graphs)
    assert_same_model(model.fit(listed), tmp_path / "run/model.safetensors", examples / "payments")
    assert np.array_equal(model.predict({"edges": edges, "graphs": graphs}), model.predict(listed))


def test_a_table_of_nodes_gives_their_columns(examples):
    tables = {name: pd.read_csv(examples / f"tables/{name}.csv") for name in ("edges", "nodes", "graphs")}
    model = GraphClassifier(epochs=2).fit(examples / "tables")
    assert np.allclose(model.predict_proba(tables), model.predict_proba(examples / "tables"), atol=1e-6)


def test_dense_matrices_share_their_nodes():
    random, classes = np.random.default_rng(0), np.arange(100) % 2
    matrices = random.normal(0, 0.1, (100, 6, 6))
    matrices[np.arange(100), 0, 1 + classes] += 1  # only the names of the nodes tell the classes apart
    matrices = (matrices + matrices.transpose(0, 2, 1)) * (1 - np.eye(6))
    model = GraphClassifier(epochs=20).fit(matrices[:70], classes[:70])
    assert model.score(matrices[70:], classes[70:]) > 0.9
    assert np.array_equal(model.predict_proba(matrices), model.predict_proba([sparse.csr_array(m) for m in matrices]))


def test_adjacency_matrices_of_any_size():
    graphs = [(nx.cycle_graph if at % 2 else nx.star_graph)(4 + at % 9) for at in range(60)]
    classes = np.arange(60) % 2
    expected = GraphClassifier(epochs=3).fit(graphs, classes).predict_proba(graphs)
    for convert in (nx.to_numpy_array, nx.to_scipy_sparse_array, nx.to_pandas_adjacency):
        matrices = [convert(graph) for graph in graphs]
        assert np.array_equal(GraphClassifier(epochs=3).fit(matrices, classes).predict_proba(matrices), expected)


@pytest.mark.parametrize("codes", [False, True])
def test_pyg_is_read_like_its_export(toy, command, tmp_path, codes):
    torch, utils = pytest.importorskip("torch"), pytest.importorskip("torch_geometric.utils")
    graphs = [utils.from_networkx(nx.Graph(graph.edges)) for graph in toy[0]]
    with open(tmp_path / "pyg.jsonl", "w") as out:
        for at, graph in enumerate(graphs):
            x = torch.arange(graph.num_nodes)[:, None] % (2 + at % 2)
            graph.x, graph.y = x if codes else x.float(), torch.tensor([at % 2])
            print(json.dumps({key: graph[key].tolist() for key in ("edge_index", "x", "y")}), file=out)
    options = ["--set", 'data.categorical=["node_feat"]'] if codes else []
    command("--dataset", "pyg.jsonl", "--epochs", "2", "--out", "run", *options)
    assert_same_model(
        GraphClassifier(epochs=2, hold_out_test=True).fit(graphs), tmp_path / "run/model.safetensors", graphs
    )


def test_a_column_of_whole_graphs_is_a_feature_only_if_named():
    ages = np.random.default_rng(0).uniform(20, 80, 100)
    table = pd.DataFrame({"smiles": "CCO", "age": ages})
    assert GraphRegressor("forest", settings={"data.graph_features": ["age"]}).fit(table, ages).score(table, ages) > 0.9
    assert GraphRegressor("forest").fit(table, ages).score(table, ages) < 0.1


def test_an_ignored_column_may_hold_anything(toy):
    graphs, classes = toy
    marked = [with_node(graph, thing={}) for graph in graphs]
    model = GraphClassifier("forest", settings={"data.ignore": ["thing"]}).fit(marked, classes)
    expected = GraphClassifier("forest").fit(graphs, classes).predict_proba(graphs)
    assert all(np.array_equal(model.predict_proba(new), expected) for new in (graphs, marked))


def test_a_table_is_read_with_the_settings_of_its_file(command, tmp_path):
    table = pd.DataFrame({"smiles": ["C" * (1 + at // 2) + "ON"[at % 2] for at in range(60)], "note": "new"})
    table["active"], table["lab"], table["group"] = np.arange(60) % 2 == 0, np.arange(60) // 3, np.arange(60) // 4
    table.loc[:9, "lab"] = np.nan
    table.to_csv(tmp_path / "table.csv", index=False)
    for name, more in (("own", {}), ("named", {"data.group_by": "lab"})):
        settings = {"data.target": "active", "data.ignore": ["note"], **more}
        options = [f"--set={key}={json.dumps(value)}" for key, value in settings.items()]
        command("--dataset", "table.csv", "--epochs", "1", "--out", name, *options)
        model = GraphClassifier(epochs=1, settings=settings, hold_out_test=True).fit(table)
        assert_same_model(model, tmp_path / name / "model.safetensors", table)
        saved = GraphClassifier.load(tmp_path / name / "model.safetensors")
        assert model.classes_.dtype == saved.classes_.dtype == bool
        assert saved.score(table) == saved.score(table, table["active"].astype(int)) == model.score(table) > 0
        assert saved.explain("CCO", output=True).attributions.shape == (3,)


def test_matrices_are_thinned_in_prediction_too():
    matrices = [pd.DataFrame(cells + cells.T) for cells in np.random.default_rng(0).normal(size=(30, 6, 6))]
    settings = {"data.keep_edges": 0.3, "features.profiles": False}
    model = GraphClassifier(epochs=1, settings=settings).fit(matrices, [0, 1] * 15)
    found = model.predict_proba(matrices)
    assert np.array_equal(found, model.set_params(shared_nodes=True).predict_proba(matrices))


def test_pyg_batches_are_never_taken_for_one_graph(toy, tmp_path):
    torch, pyg = pytest.importorskip("torch"), pytest.importorskip("torch_geometric")
    graphs = [pyg.utils.from_networkx(nx.Graph(graph.edges)) for graph in toy[0]]
    for graph in graphs:
        graph.x = torch.arange(graph.num_nodes)[:, None]
    (tmp_path / "amounts.toml").write_text('data.numeric = ["node_feat"]')
    model = GraphClassifier("forest", config=tmp_path / "amounts.toml").fit(graphs, toy[1])
    assert len(model.explain(pyg.data.Batch.from_data_list(graphs), 2).attributions) == graphs[2].num_nodes
    with pytest.raises(ValueError, match="graph 0.*loader"):
        model.predict(pyg.loader.DataLoader(graphs, batch_size=8))


def test_targets_in_another_order_than_their_graphs_are_refused():
    edges = pd.DataFrame({"graph": [f"g{at}" for at in range(20)], "source": 0, "target": 1})
    y = pd.Series([0, 1] * 10, edges["graph"])
    model = GraphClassifier("forest").fit(edges, y)
    for method in (model.fit, model.score):
        with pytest.raises(ValueError, match="graph g2 .* g10"):
            method(edges, y.sort_index())


def test_a_bare_smiles_is_not_looked_up_as_a_data_set():
    model = GraphClassifier("forest").fit(["CCO", "CCN"] * 10, ["O", "N"] * 10)
    with pytest.raises(FileNotFoundError, match="in a list"):
        model.predict("CC(=O)O")


def with_node(graph, **values):
    graph = graph.copy()
    graph.nodes[0].update(values)
    return graph


@pytest.mark.parametrize(
    ("good", "bad", "cause"),
    [
        ("CCO", "C1CC", "ring"),
        ("CCO", None, "no SMILES"),
        (np.eye(2), np.ones((2, 3)), "square"),
        (np.eye(2), np.full((3, 3), np.nan), "finite"),
        (nx.path_graph(2), "CCO", "str"),
        (nx.path_graph(2), nx.DiGraph([(0, 1)]), "directed"),
        (nx.path_graph(2), with_node(nx.path_graph(2), thing={}), "data.ignore"),
        (nx.path_graph(2), with_node(nx.path_graph(2), size=np.inf), "inf"),
        (with_node(nx.path_graph(2), v=[1, 2]), with_node(nx.path_graph(2), v=[1, 2, 3]), "3 numbers"),
        (Graph(2, [(0, 1)]), Graph(2, [(0, 5)]), "5"),
        (Graph(2, [(0, 1)]), Graph(2, [(0, -1)]), "-1"),
        (Graph(2, [(0, 1)]), Graph(2, [(0.5, 1)]), "whole numbers"),
        (Graph(2, [(0, 1)]), Graph(2, [], node_columns={"a": [1]}), "1 rows"),
        (Graph(2, [(0, 1)]), Graph(10**12, []), "nodes"),
    ],
)
def test_a_bad_graph_is_named(good, bad, cause):
    with pytest.raises((TypeError, ValueError), match=f"graph 3\\b.*{cause}"):
        GraphClassifier(epochs=1).fit([good] * 3 + [bad] + [good] * 6, [0, 1] * 5)


def test_a_skipped_molecule_keeps_its_row():
    model = GraphClassifier("forest", skip_bad=True).fit(["CCO", "CCN"] * 10, ["O", "N"] * 10)
    with pytest.warns(FitWarning, match="graph 1"):
        assert list(model.predict(["CCO", "C1CC", None, "CCN"])) == ["O", None, None, "N"]
