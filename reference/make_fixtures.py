#!/usr/bin/env python3
"""Writes the oracle fixtures of sshpool-nn, from seeded random graphs.

  pyg.json          values and gradients of PyTorch Geometric's layers
  wlsk.json         kernels from GraKeL, decisions from scikit-learn
  coding_tree.json  partitions from torch-geometric-pool

A case of pyg.json has `graphs`, `inputs`, `outputs`, `probes` and `gradients`. Tensors are 2-D and
row-major, weights are [in, out], and `x` stacks the nodes of all graphs. The gradients are those
of the sum over all outputs of (output * probe).sum().

Needs requirements.txt and then requirements-fixtures.txt.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from grakel import VertexHistogram, WeisfeilerLehman
from sklearn.svm import SVC
from tgp.poolers import SEPPooling
from torch import Tensor, nn
from torch.func import functional_call
from torch_geometric import nn as pyg
from torch_geometric.utils import to_dense_adj

from fixture_cases import FIXTURES, Graph, Json, Tensors, arcs_of, case, linear, owners_of, random_graph, require_apart


def pyg_cases() -> Json:
    rng = np.random.default_rng(0)
    with_lone_node = Graph(8, random_graph(rng, 7, 2.5).edges)
    many = [with_lone_node, Graph(3, [(0, 1), (1, 2)]), Graph(1, []), random_graph(rng, 9, 3.0)]
    one = many[-1:]
    arcs, owners, own_arcs = arcs_of(many), owners_of(many), arcs_of(one)
    n, own_n, d, hidden, out, f, heads, k = len(owners), one[0].nodes, 4, 5, 3, 2, 2, 4

    def call(module: nn.Module, parameters: Tensors, *args: Tensor | None) -> Tensor:
        assert parameters.keys() == dict(module.named_parameters()).keys()
        return functional_call(module, parameters, args)

    def mlp() -> nn.Module:
        return nn.Sequential(nn.Linear(d, hidden), nn.ReLU(), nn.Linear(hidden, out))

    def mlp_parameters(t: Tensors) -> Tensors:
        return linear("nn.0", t["w1"], t["b1"]) | linear("nn.2", t["w2"], t["b2"])

    def gcn(t: Tensors) -> Tensors:
        return {"x": call(pyg.GCNConv(d, out), linear("lin", t["weight"]) | {"bias": t["bias"][0]}, t["x"], arcs)}

    def gin(t: Tensors) -> Tensors:
        return {"x": call(pyg.GINConv(mlp()), mlp_parameters(t), t["x"], arcs)}

    def gine(t: Tensors) -> Tensors:
        parameters = mlp_parameters(t) | linear("lin", t["we"], t["be"])
        return {"x": call(pyg.GINEConv(mlp(), edge_dim=f), parameters, t["x"], arcs, t["edge_attr"].repeat(2, 1))}

    def sort(t: Tensors) -> Tensors:
        require_apart(t["x"][:, -1], many)
        return {"rows": pyg.SortAggregation(k)(t["x"], owners).view(-1, d)}

    def diffpool(t: Tensors) -> Tensors:
        x, adjacency, link, entropy = pyg.dense_diff_pool(
            t["x"], to_dense_adj(own_arcs, None, None, own_n), t["logits"]
        )
        return {"x": x[0], "adjacency": adjacency[0], "link": link.view(1, 1), "entropy": entropy.view(1, 1)}

    def topk(t: Tensors) -> Tensors:
        require_apart((t["x"] @ t["p"] / t["p"].norm()).tanh(), many)
        return {"x": call(pyg.TopKPooling(d, 0.5), {"select.weight": t["p"].T}, t["x"], arcs, None, owners)[0]}

    def asap(t: Tensors) -> Tensors:
        pool = pyg.ASAPooling(d, 0.5, GNN=pyg.GCNConv, add_self_loops=True)
        pool.gnn_score.register_forward_hook(lambda _, __, fitness: require_apart(fitness.sigmoid(), one))
        parameters = {
            **linear("gnn_intra_cluster.lin", t["gcn_weight"]),
            "gnn_intra_cluster.bias": t["gcn_bias"][0],
            **linear("lin", t["wq"], t["bq"]),
            **linear("att", t["a"], t["ba"]),
            # PyG's fitness sums over the node itself too, which these three make up for.
            **linear("gnn_score.lin1", -t["w3"], t["b2"]),
            **linear("gnn_score.lin2", -t["w2"]),
            **linear("gnn_score.lin3", t["w1"] - t["w2"] + t["w3"], t["b1"] - t["b2"]),
            # With a negative weight it would keep the least fit clusters.
            "select.weight": torch.ones(1, 1),
        }
        x, coarse, weight, _, _ = call(pool, parameters, t["x"], own_arcs, torch.ones(own_arcs.shape[1]))
        # The authors overwrite the diagonal, and PyG does not.
        adjacency = to_dense_adj(coarse, None, weight.detach(), len(x))[0].fill_diagonal_(1.0)
        return {"x": x, "const_adjacency": adjacency}

    def gat(t: Tensors) -> Tensors:
        parameters = linear("lin", t["weight"]) | {"att_dst": t["a_target"][None], "att_src": t["a_source"][None]}
        return {"x": call(pyg.GATConv(d, out, heads, concat=False, bias=False), parameters, t["x"], arcs)}

    x, own_x = {"x": (n, d)}, {"x": (own_n, d)}
    layers = {"w1": (d, hidden), "b1": (1, hidden), "w2": (hidden, out), "b2": (1, out)}
    attention = {"gcn_weight": (d, d), "gcn_bias": (1, d), "wq": (d, d), "bq": (1, d), "a": (2 * d, 1), "ba": (1, 1)}
    fitness = {"w1": (d, 1), "b1": (1, 1), "w2": (d, 1), "b2": (1, 1), "w3": (d, 1)}
    return {
        "gcn": case(many, x | {"weight": (d, out), "bias": (1, out)}, gcn),
        "gin": case(many, x | layers, gin),
        "gine": case(many, x | layers | {"edge_attr": (arcs.shape[1] // 2, f), "we": (f, d), "be": (1, d)}, gine),
        "sort": case(many, x, sort),
        "diffpool": case(one, own_x | {"logits": (own_n, out)}, diffpool),
        "topk": case(many, x | {"p": (d, 1)}, topk),
        "asap": case(one, own_x | attention | fitness, asap),
        "gat": case(many, x | {"weight": (d, heads * out), "a_target": (heads, out), "a_source": (heads, out)}, gat),
    }


def grakel_gram(graphs: list[Graph], labels: list[list[int]], iterations: int, normalize: bool) -> np.ndarray:
    inputs = []
    for graph, own in zip(graphs, labels, strict=True):
        neighbours: dict[int, list[int]] = {node: [] for node in range(graph.nodes)}
        for u, v in arcs_of([graph]).T.tolist():
            neighbours[u].append(v)
        inputs.append((neighbours, dict(enumerate(own))))
    # WeisfeilerLehman refuses zero iterations, which leave its base kernel.
    if iterations == 0:
        return VertexHistogram(normalize=normalize).fit_transform(inputs)
    return WeisfeilerLehman(n_iter=iterations, normalize=normalize).fit_transform(inputs)


def wlsk_cases() -> Json:
    rng = np.random.default_rng(0)
    train, classes = 60, [number % 3 for number in range(75)]
    graphs = [random_graph(rng, int(rng.integers(5, 11)), 1.8 + 0.4 * c) for c in classes]
    mixtures = [[0.5, 0.3, 0.2], [0.2, 0.5, 0.3], [0.3, 0.2, 0.5]]
    labels = [rng.choice(3, g.nodes, p=mixtures[c]).tolist() for g, c in zip(graphs, classes, strict=True)]
    fits = []
    settings = [(0, 1.0, [1, 1, 1]), (1, 0.25, [4, 2, 1]), (2, 3.0, [1, 2, 1]), (3, 100.0, [1, 1, 1])]
    for iterations, cost, weights in settings:
        gram = grakel_gram(graphs, labels, iterations, normalize=True)
        svm = SVC(C=cost, kernel="precomputed", tol=1e-9, class_weight=dict(enumerate(weights)))
        svm.set_params(decision_function_shape="ovo").fit(gram[:train, :train], classes[:train])
        decisions = svm.decision_function(gram[train:, :train])
        assert np.abs(decisions).min() > 2e-3, "a near tie: try another seed"
        fits.append(
            {
                "iterations": iterations,
                "cost": cost,
                "class_weights": weights,
                "decisions": decisions.round(8).tolist(),
                "predictions": svm.predict(gram[train:, :train]).tolist(),
            }
        )
    return {
        "graphs": [
            {"labels": own, "edges": g.edges, "class": c} for g, own, c in zip(graphs, labels, classes, strict=True)
        ],
        "train": train,
        "grams": [grakel_gram(graphs[:10], labels[:10], h, normalize=False).astype(int).tolist() for h in range(5)],
        "fits": fits,
    }


def sep_levels(graph: Graph) -> list[list[int]]:
    pooled = SEPPooling().multi_level_precoarsening(2, arcs_of([graph]), num_nodes=graph.nodes)
    return [level.so.cluster_index.tolist() for level in pooled]


def coding_tree_cases() -> list[Json]:
    rng = np.random.default_rng(0)
    graphs = [random_graph(rng, nodes, degree) for nodes in (7, 12, 20, 35, 50) for degree in (1.5, 2.5, 4.0, 6.0)]
    # Trees whose early nodes are hubs, with a few more edges.
    for nodes in (15, 30, 60):
        tree = {(int(node * rng.random() ** 4), node) for node in range(1, nodes)}
        graphs.append(Graph(nodes, sorted(tree | set(random_graph(rng, nodes, 0.3).edges))))
    return [graph._asdict() | {"levels": sep_levels(graph)} for graph in graphs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=FIXTURES, help="the folder to write to")
    out = parser.parse_args().out
    torch.set_default_dtype(torch.float64)
    fixtures = {"pyg": pyg_cases(), "wlsk": wlsk_cases(), "coding_tree": coding_tree_cases()}
    out.mkdir(parents=True, exist_ok=True)
    for name, fixture in fixtures.items():
        (out / f"{name}.json").write_text(json.dumps(fixture, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
