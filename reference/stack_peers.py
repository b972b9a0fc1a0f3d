#!/usr/bin/env python3
"""Times a pooler of PyTorch Geometric or Torch Geometric Pool on the backbone of `stack-NAME`.

Prints the seconds per epoch (training and validation) on fold 0 and one thread, after an epoch that
warms up. Poolers with a dense assignment run on padded batches, as their libraries ask.
"""

import argparse
import json
import math
import statistics
from pathlib import Path

import torch
from tgp.poolers import GraclusPooling, JustBalancePooling, KMISPooling, MaxCutPooling
from torch import Tensor, nn
from torch_geometric import nn as pyg
from torch_geometric.data import Batch, Data
from torch_geometric.utils import to_dense_adj, to_dense_batch

from peers import Output, head, seconds_per_epoch
from sshpool_torch import read_tu

WIDTH, LEVELS, RATIO, BATCH = 64, 3, 0.5, 32
DENSE, SPARSE = ["mincut", "dmon", "just-balance"], ["sag", "edge", "graclus", "kmis", "maxcut"]


class Conv(nn.Module):
    """X + ReLU(BN((A + I) X W_n + X W_s)) W_o + b, given A X."""

    def __init__(self) -> None:
        super().__init__()
        self.around, self.own = nn.Linear(WIDTH, WIDTH, bias=False), nn.Linear(WIDTH, WIDTH, bias=False)
        self.update = nn.Sequential(nn.BatchNorm1d(WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))

    def forward(self, x: Tensor, heard: Tensor) -> Tensor:
        return x + self.update(self.around(x + heard) + self.own(x))


def pooler(name: str, clusters: int) -> nn.Module:
    return {
        "mincut": lambda: nn.Linear(WIDTH, clusters),
        "dmon": lambda: pyg.DMoNPooling(WIDTH, clusters),
        "just-balance": lambda: JustBalancePooling(WIDTH, clusters),
        "sag": lambda: pyg.SAGPooling(WIDTH, RATIO, pyg.GCNConv),
        "edge": lambda: pyg.EdgePooling(WIDTH),
        "graclus": GraclusPooling,
        "kmis": lambda: KMISPooling(WIDTH),
        "maxcut": lambda: MaxCutPooling(WIDTH, RATIO),
    }[name]()


class Stack(nn.Module):
    def __init__(self, name: str, features: int, classes: int, median: float) -> None:
        super().__init__()
        self.name, self.embed, self.add = name, nn.Linear(features, WIDTH), pyg.SimpleConv("sum")
        self.encoder = nn.ModuleList(
            pyg.GINConv(pyg.MLP([WIDTH] * 3, bias=[False, True], norm="batch_norm")) for _ in range(2)
        )
        self.pools = nn.ModuleList(pooler(name, math.ceil(median * RATIO ** (at + 1))) for at in range(LEVELS))
        self.norms = nn.ModuleList(nn.BatchNorm1d(WIDTH) for _ in range(LEVELS))
        self.convs = nn.ModuleList(nn.ModuleList([Conv(), Conv()]) for _ in range(LEVELS))
        readout = 2 * WIDTH * (LEVELS + 1)
        self.head = nn.Sequential(nn.BatchNorm1d(readout), head(readout, WIDTH, classes))

    def forward(self, batch: Batch) -> Output:
        x = self.embed(batch.x)
        for layer in self.encoder:
            x = x + layer(x, batch.edge_index).relu()
        readouts = [pyg.global_add_pool(x, batch.batch) / batch.ptr.diff().sqrt()[:, None]]
        readouts.append(pyg.global_max_pool(x, batch.batch))
        loss = (self.climb_dense if self.name in DENSE else self.climb_sparse)(x, batch, readouts)
        return self.head(torch.cat(readouts, 1)), loss

    def climb_dense(self, x: Tensor, batch: Batch, readouts: list[Tensor]) -> Tensor | float:
        (x, real), adjacency, loss = to_dense_batch(x, batch.batch), to_dense_adj(batch.edge_index, batch.batch), 0.0
        for pool, norm, convs in zip(self.pools, self.norms, self.convs, strict=True):
            if self.name == "mincut":
                scale = adjacency.sum(2, keepdim=True).clamp(min=1e-8) ** -0.5
                x, adjacency, *losses = pyg.dense_mincut_pool(x, scale * adjacency * scale.mT, pool(x), real)
            elif self.name == "dmon":
                _, x, adjacency, *losses = pool(x, adjacency, real)
            else:
                out = pool(x, adjacency, mask=real)
                x, adjacency, losses = out.x, out.edge_index, list(out.loss.values())
            shape, real, loss = x.shape, None, loss + sum(losses)
            x = norm(x.flatten(0, 1))
            for conv in convs:
                x = conv(x, (adjacency @ x.view(shape)).flatten(0, 1))
            x = x.view(shape)
            readouts += [x.mean(1), x.max(1).values]
        return loss

    def climb_sparse(self, x: Tensor, batch: Batch, readouts: list[Tensor]) -> Tensor | float:
        arcs, weights, owner, loss = batch.edge_index, None, batch.batch, 0.0
        for pool, norm, convs in zip(self.pools, self.norms, self.convs, strict=True):
            if self.name == "sag":
                x, arcs, _, owner, *_ = pool(x, arcs, None, owner)
            elif self.name == "edge":
                x, arcs, owner, _ = pool(x, arcs, owner)
            else:
                out = pool(x, arcs, weights, batch=owner)
                x, arcs, weights, owner = out.x, out.edge_index, out.edge_weight, out.batch
                loss = loss + sum((out.loss or {}).values())
            x = norm(x)
            for conv in convs:
                x = conv(x, self.add(x, arcs, weights))
            readouts += [pyg.global_mean_pool(x, owner), pyg.global_max_pool(x, owner)]
        return loss


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pooler", choices=DENSE + SPARSE)
    parser.add_argument("dataset", type=Path, metavar="SET.zip")
    parser.add_argument("splits", type=Path, metavar="SPLITS.json")
    parser.add_argument("--epochs", type=int, default=3, help="how many epochs to time")
    args = parser.parse_args()
    if args.epochs < 1:
        parser.error("--epochs must be at least 1")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    graphs, split = read_tu(args.dataset), json.loads(args.splits.read_text())[0]["model_selection"][0]
    train, valid = (
        [Data(graphs[at].x, graphs[at].arcs, y=torch.tensor([graphs[at].label])) for at in split[part]]
        for part in ("train", "validation")
    )
    median = statistics.median(graph.num_nodes for graph in train)
    model = Stack(args.pooler, train[0].num_features, max(graph.label for graph in graphs) + 1, median)
    print(seconds_per_epoch(model, train, valid, args.epochs, BATCH))


if __name__ == "__main__":
    main()
