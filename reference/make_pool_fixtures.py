#!/usr/bin/env python3
"""Writes pools.json, the oracle of sshpool-nn's poolers, from PyTorch Geometric and Torch Geometric Pool.

Its cases are laid out as those of make_fixtures.py. So that the order of coarse nodes does not
matter, the outputs are handed back to the nodes: `x` is S X' and `adjacency` is S A' S^T. `loss` is
the sum of the auxiliary losses.

Needs requirements.txt and then requirements-fixtures.txt.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import torch
from tgp.poolers import JustBalancePooling, KMISPooling, MaxCutPooling
from torch import Tensor, nn
from torch.func import functional_call
from torch_cluster import graclus_cluster
from torch_geometric import nn as pyg
from torch_geometric.utils import to_dense_adj

from fixture_cases import FIXTURES, Graph, Json, Tensors, arcs_of, case, linear, owners_of, random_graph, require_apart

WIDTH, CLUSTERS = 4, 3


def with_ring(graph: Graph) -> Graph:
    """No node is then a leaf, all of whose edges would tie in EdgePool."""
    ring = {(min(at, (at + 1) % graph.nodes), max(at, (at + 1) % graph.nodes)) for at in range(graph.nodes)}
    return Graph(graph.nodes, sorted(ring | set(graph.edges)))


GRAPHS = [with_ring(random_graph(np.random.default_rng(nodes), nodes, 1.0)) for nodes in (6, 11)]
ARCS, OWNERS, SIZES = arcs_of(GRAPHS), owners_of(GRAPHS), [graph.nodes for graph in GRAPHS]
NODES = len(OWNERS)
# The tests give an edge the same weight.
WEIGHTS = 0.5 + (ARCS[0] * ARCS[1] + ARCS[0] + ARCS[1]).double() % 17 / 16


def dense(arcs: Tensor, weights: Tensor | None, nodes: int) -> Tensor:
    return to_dense_adj(arcs, None, weights, nodes)[0]


def lifted(s: Tensor, x: Tensor, adjacency: Tensor) -> Tensors:
    return {"x": s @ x, "adjacency": s @ adjacency @ s.T}


def one_hot(cluster: Tensor) -> Tensor:
    return nn.functional.one_hot(cluster.unique(return_inverse=True)[1]).double()


def graph_by_graph(t: Tensors) -> list[tuple[Tensor, Tensor]]:
    """Each graph's features and dense adjacency, as a batch of one."""
    whole, parts = dense(ARCS, WEIGHTS, NODES), torch.arange(NODES).split(SIZES)
    return [(t["x"][own][None], whole[own][:, own][None]) for own in parts]


def joined(pooled: list[tuple[Tensor, Tensor, Tensor, Tensor]]) -> Tensors:
    """From each graph's S, X', A' and loss."""
    s, x, adjacency, losses = zip(*pooled, strict=True)
    blocks = [torch.block_diag(*(matrix[0] for matrix in matrices)) for matrices in (s, adjacency)]
    return lifted(blocks[0], torch.cat(x, 1)[0], blocks[1]) | {"loss": torch.stack(losses).mean().view(1, 1)}


def mincut(t: Tensors) -> Tensors:
    pooled = []
    for x, adjacency in graph_by_graph(t):
        # The paper normalises A, which PyG leaves to its caller.
        logits, scale = x @ t["assign.weight"] + t["assign.bias"], adjacency.sum(2, keepdim=True) ** -0.5
        x, adjacency, cut, orthogonality = pyg.dense_mincut_pool(x, scale * adjacency * scale.mT, logits)
        pooled.append((logits.softmax(2), x, adjacency, cut + orthogonality))
    return joined(pooled)


def dmon(t: Tensors) -> Tensors:
    pool, parameters = pyg.DMoNPooling(WIDTH, CLUSTERS), linear("mlp.lins.0", t["assign.weight"], t["assign.bias"])
    results = [functional_call(pool, parameters, graph, strict=True) for graph in graph_by_graph(t)]
    # The paper has no orthogonality loss.
    return joined([(s, x, adjacency, spectral + collapse) for s, x, adjacency, spectral, _, collapse in results])


def just_balance(t: Tensors) -> Tensors:
    pool = JustBalancePooling(WIDTH, CLUSTERS)
    parameters = linear("selector.mlp.lins.0", t["assign.weight"], t["assign.bias"])
    results = [functional_call(pool, parameters, graph, strict=True) for graph in graph_by_graph(t)]
    return joined([(out.so.s, out.x, out.edge_index, out.loss["balance_loss"]) for out in results])


def sag(t: Tensors) -> Tensors:
    pool = pyg.SAGPooling(WIDTH, 0.5, GNN=pyg.GCNConv)
    # Its GNN gets no weights from its caller.
    pool.gnn.register_forward_pre_hook(lambda _, inputs: (*inputs, WEIGHTS))
    pool.gnn.register_forward_hook(lambda _, __, scores: require_apart(scores, GRAPHS))
    parameters = linear("gnn.lin", t["score.weight"]) | {"gnn.bias": t["score.bias"][0]}
    parameters["select.weight"] = torch.ones(1, 1)
    x, arcs, weights, _, kept, _ = functional_call(pool, parameters, (t["x"], ARCS, WEIGHTS, OWNERS), strict=True)
    return lifted(torch.eye(NODES)[:, kept], x, dense(arcs, weights, len(x)))


def edge(t: Tensors) -> Tensors:
    # Whatever the target's weights and the bias are, the softmax cancels them.
    parameters = linear("lin", torch.cat([t["score.weight"], torch.ones(WIDTH, 1)]), torch.ones(1, 1))
    x, arcs, _, info = functional_call(pyg.EdgePooling(WIDTH), parameters, (t["x"], ARCS, OWNERS), strict=True)
    return lifted(one_hot(info.cluster), x, dense(arcs, None, len(x)).fill_diagonal_(0))


def graclus(t: Tensors) -> Tensors:
    # The nodes are renumbered so that the order which torch_cluster draws is that of their numbers.
    torch.manual_seed(0)
    renumbered = torch.randperm(NODES)
    degrees = dense(ARCS, WEIGHTS, NODES).sum(1)
    cuts = WEIGHTS * (1 / degrees[ARCS[0]] + 1 / degrees[ARCS[1]])
    torch.manual_seed(0)
    cluster = graclus_cluster(*renumbered[ARCS], cuts, NODES)[renumbered]
    s = one_hot(cluster)
    return lifted(s, pyg.max_pool_x(cluster, t["x"], OWNERS)[0], s.T @ dense(ARCS, WEIGHTS, NODES) @ s)


def kmis(t: Tensors, hops: int) -> Tensors:
    pool, parameters = KMISPooling(WIDTH, hops), linear("selector.lin", t["score.weight"], t["score.bias"])
    out = functional_call(pool, parameters, (t["x"], ARCS, WEIGHTS, None, OWNERS), strict=True)
    return lifted(one_hot(out.so.cluster_index), out.x, dense(out.edge_index, out.edge_weight, len(out.x)))


MAXCUT_LAYERS = {"first": "initial_layer", "hidden.0": "mlp.0", "hidden.1": "mlp.1", "last": "final_layer"}
MAXCUT_LAYERS |= {f"convs.{at}": f"mp_convs.{at}" for at in range(4)}


def maxcut(t: Tensors) -> Tensors:
    pool, parameters = MaxCutPooling(WIDTH, assign_all_nodes=False, edge_weight_norm=False), {}
    for ours, theirs in MAXCUT_LAYERS.items():
        name, inner = f"selector.score_net.{theirs}", ".lin" if ours.startswith("convs") else ""
        # At their drawn size, the weights would saturate every tanh.
        parameters[f"{name}{inner}.weight"] = t[f"{ours}.weight"].T / 4
        parameters[f"{name}.bias"] = t[f"{ours}.bias"][0] / 4
    scores = functional_call(pool, parameters, (t["x"], ARCS, WEIGHTS, None, OWNERS), strict=True).so.scores
    require_apart(scores * 10, GRAPHS)
    # With the best nodes first in each graph, its ties between clusters go to the best, as ours do.
    order = (OWNERS * 10 - scores).argsort()
    place = order.argsort()
    out = functional_call(pool, parameters, (t["x"][order], place[ARCS], WEIGHTS, None, OWNERS))
    cluster = out.so.assign_all_nodes(place[ARCS], batch=OWNERS).cluster_index[place]
    outputs = lifted(one_hot(cluster), out.x, dense(out.edge_index, out.edge_weight, len(out.x)))
    return outputs | {"loss": out.loss["maxcut_loss"].view(1, 1)}


def layer(name: str, inputs: int, outputs: int) -> dict[str, tuple[int, int]]:
    return {f"{name}.weight": (inputs, outputs), f"{name}.bias": (1, outputs)}


def cases() -> Json:
    x = {"x": (NODES, WIDTH)}
    assign, score, scorer = x | layer("assign", WIDTH, CLUSTERS), x | layer("score", WIDTH, 1), dict(x)
    names = ["first", *(f"convs.{at}" for at in range(4)), "hidden.0", "hidden.1", "last"]
    widths = [WIDTH, WIDTH, 32, 32, 32, 32, 16, 16, 1]
    for name, inputs, outputs in zip(names, widths, widths[1:], strict=False):
        scorer |= layer(name, inputs, outputs)
    return {
        "mincut": case(GRAPHS, assign, mincut),
        "dmon": case(GRAPHS, assign, dmon),
        "just-balance": case(GRAPHS, assign, just_balance),
        "sag": case(GRAPHS, score, sag),
        "edge": case(GRAPHS, x | {"score.weight": (WIDTH, 1)}, edge),
        "graclus": case(GRAPHS, x, graclus),
        "1-mis": case(GRAPHS, score, lambda t: kmis(t, 1)),
        "2-mis": case(GRAPHS, score, lambda t: kmis(t, 2)),
        "maxcut": case(GRAPHS, scorer, maxcut),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--out", type=Path, default=FIXTURES, help="the folder to write to")
    out = parser.parse_args().out
    torch.set_default_dtype(torch.float64)
    (out / "pools.json").write_text(json.dumps(cases(), separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
