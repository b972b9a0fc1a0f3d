#!/usr/bin/env python3
"""Times the rivals as PyTorch Geometric and GraKeL run them, on fold 0 and one thread.

A network prints its seconds per epoch (training and validation), after an epoch that warms up, at
the paper's shared settings. `wlsk` prints the seconds of its whole search over h and C.
"""

import argparse
import json
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric import nn as pyg
from torch_geometric.data import Batch, Data
from torch_geometric.loader import DataLoader
from torch_geometric.utils import add_self_loops, degree, to_dense_adj, to_dense_batch

from sshpool_torch import Graph, read_tu

WIDTH, BATCH, RATE, DROPOUT = 20, 16, 5e-4, 0.5
ITERATIONS, COSTS = 5, [1e-3, 1e-2, 1e-1, 1.0, 1e1, 1e2, 1e3]

# Logits, and the sum of the auxiliary losses.
Output = tuple[Tensor, Tensor | float]


def head(inputs: int, hidden: int, classes: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, hidden), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(hidden, classes))


class Dgcnn(nn.Module):
    def __init__(self, features: int, classes: int, k: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(map(nn.Linear, [features, WIDTH, WIDTH, WIDTH], [WIDTH, WIDTH, WIDTH, 1]))
        self.add, self.sort = pyg.SimpleConv("sum"), pyg.SortAggregation(k)
        self.rows = nn.Linear(3 * WIDTH + 1, 16)
        self.convolve = nn.Sequential(nn.ReLU(), nn.MaxPool1d(2), nn.Conv1d(16, 32, 5), nn.ReLU(), nn.Flatten())
        self.head = head(32 * (k // 2 - 4), 128, classes)

    def forward(self, batch: Batch) -> Output:
        arcs, _ = add_self_loops(batch.edge_index, num_nodes=batch.num_nodes)
        x, degrees, layers = batch.x, degree(arcs[0])[:, None], []
        for layer in self.layers:
            x = torch.tanh(layer(self.add(x, arcs)) / degrees)
            layers.append(x)
        rows = self.sort(torch.cat(layers, 1), batch.batch).view(batch.num_graphs, self.sort.k, -1)
        return self.head(self.convolve(self.rows(rows).transpose(1, 2))), 0.0


class DenseBlock(nn.Module):
    """DiffPool's three layers, side by side."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(map(nn.Linear, [inputs, WIDTH, WIDTH], [WIDTH, WIDTH, outputs]))

    def forward(self, x: Tensor, adjacency: Tensor) -> Tensor:
        layers = []
        for number, layer in enumerate(self.layers):
            x = F.normalize(layer(x + adjacency @ x), dim=-1)
            x = x.relu() if number < 2 else x
            layers.append(x)
        return torch.cat(layers, -1)


class DiffPool(nn.Module):
    def __init__(self, features: int, classes: int) -> None:
        super().__init__()
        inputs, clusters = [features, 3 * WIDTH, 3 * WIDTH], [16, 8]
        self.embed = nn.ModuleList(DenseBlock(width, WIDTH) for width in inputs)
        self.pool = nn.ModuleList(map(DenseBlock, inputs, clusters))
        self.assign = nn.ModuleList(nn.Linear(2 * WIDTH + count, count) for count in clusters)
        self.head = head(9 * WIDTH, 50, classes)

    def forward(self, batch: Batch) -> Output:
        x, real = to_dense_batch(batch.x, batch.batch)
        adjacency = to_dense_adj(batch.edge_index, batch.batch)
        readouts, losses = [], 0.0
        for level, embed in enumerate(self.embed):
            z = embed(x, adjacency)
            readouts.append((z if real is None else z.masked_fill(~real[..., None], -math.inf)).max(1).values)
            if level < len(self.pool):
                logits = self.assign[level](self.pool[level](x, adjacency))
                x, adjacency, link, entropy = pyg.dense_diff_pool(z, adjacency, logits, real)
                losses, real = losses + link + entropy, None
        return self.head(torch.cat(readouts, 1)), losses


class Stages(nn.Module):
    """Three times a GCN and a pooling, with their mean and maximum readouts summed."""

    def __init__(self, features: int, classes: int, pool: Callable[[], nn.Module], weighted: bool) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList(pyg.GCNConv(width, WIDTH) for width in (features, WIDTH, WIDTH))
        self.pools = nn.ModuleList(pool() for _ in range(3))
        self.head, self.weighted = head(2 * WIDTH, WIDTH, classes), weighted

    def forward(self, batch: Batch) -> Output:
        x, arcs, owner, readouts = batch.x, batch.edge_index, batch.batch, []
        weight = torch.ones(arcs.shape[1]) if self.weighted else None
        for convolution, pool in zip(self.convolutions, self.pools, strict=True):
            x, arcs, weight, owner, *_ = pool(convolution(x, arcs, weight).relu(), arcs, weight, owner)
            # ASAP passes no gradient through the coarse adjacency.
            weight = None if weight is None else weight.detach()
            readouts.append(torch.cat([pyg.global_mean_pool(x, owner), pyg.global_max_pool(x, owner)], 1))
        return self.head(sum(readouts)), 0.0


class Gin(nn.Module):
    def __init__(self, features: int, classes: int, d: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(
            pyg.GINConv(nn.Sequential(nn.Linear(inputs, d), nn.BatchNorm1d(d), nn.ReLU(), nn.Linear(d, d)))
            for inputs in (features, d, d)
        )
        self.head = head(3 * d, d, classes)

    def forward(self, batch: Batch) -> Output:
        x, readouts = batch.x, []
        for layer in self.layers:
            x = layer(x, batch.edge_index).relu()
            readouts.append(pyg.global_add_pool(x, batch.batch, batch.num_graphs))
        return self.head(torch.cat(readouts, 1)), 0.0


def network(model: str, train: list[Graph], classes: int, gin_width: int) -> nn.Module:
    features, sizes = train[0].x.shape[1], sorted(len(graph.x) for graph in train)
    if model == "dgcnn":
        return Dgcnn(features, classes, max(10, sizes[math.ceil(0.6 * len(sizes)) - 1]))
    if model == "asapool":
        return Stages(features, classes, partial(pyg.ASAPooling, WIDTH, 0.5, pyg.GCNConv, add_self_loops=True), True)
    if model == "topk":
        return Stages(features, classes, partial(pyg.TopKPooling, WIDTH, 0.5), False)
    return DiffPool(features, classes) if model == "diffpool" else Gin(features, classes, gin_width)


def seconds_per_epoch(model: nn.Module, train: list[Data], valid: list[Data], epochs: int, size: int) -> float:
    def loss(batch: Batch) -> Tensor:
        logits, auxiliary = model(batch)
        return F.cross_entropy(logits, batch.y) + auxiliary

    training, validation = DataLoader(train, size, shuffle=True), DataLoader(valid, size)
    optimizer = torch.optim.Adam(model.parameters(), RATE, fused=True)
    for epoch in range(epochs + 1):
        if epoch == 1:
            start = time.perf_counter()
        model.train()
        for batch in training:
            optimizer.zero_grad()
            loss(batch).backward()
            optimizer.step()
        model.eval()
        with torch.no_grad():
            sum(map(loss, validation))
    return (time.perf_counter() - start) / epochs


def wlsk_seconds(train: list[Graph], valid: list[Graph]) -> float:
    # Only this peer needs them.
    from grakel import WeisfeilerLehman
    from sklearn.svm import SVC
    from threadpoolctl import threadpool_limits

    threadpool_limits(1)
    inputs = []
    for graph in train + valid:
        neighbours: dict[int, list[int]] = {node: [] for node in range(len(graph.x))}
        for u, v in graph.arcs.T.tolist():
            neighbours[u].append(v)
        inputs.append((neighbours, dict(enumerate(graph.x.argmax(1).tolist()))))
    classes, count = np.array([graph.label for graph in train + valid]), len(train)

    start = time.perf_counter()
    # One refinement serves every h: GraKeL keeps the fitted base kernel of each round.
    rounds = WeisfeilerLehman(n_iter=ITERATIONS).fit(inputs).X
    gram = np.zeros((len(inputs), len(inputs)))
    for h in range(ITERATIONS + 1):
        gram += rounds[h]._calculate_kernel_matrix()
        norms = np.sqrt(gram.diagonal())
        kernel = gram[:, :count] / np.outer(norms, norms[:count])
        for cost in COSTS:
            SVC(C=cost, kernel="precomputed").fit(kernel[:count], classes[:count]).score(
                kernel[count:], classes[count:]
            )
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=["dgcnn", "diffpool", "asapool", "gin", "topk", "wlsk"])
    parser.add_argument("dataset", type=Path, metavar="SET.zip")
    parser.add_argument("splits", type=Path, metavar="SPLITS.json")
    parser.add_argument("--epochs", type=int, default=3, help="how many epochs to time")
    parser.add_argument("--batch", type=int, default=BATCH, help="graphs in a step")
    parser.add_argument("--gin-width", type=int, default=WIDTH)
    args = parser.parse_args()
    if args.epochs < 1:
        parser.error("--epochs must be at least 1")
    torch.set_num_threads(1)
    torch.manual_seed(0)
    graphs, split = read_tu(args.dataset), json.loads(args.splits.read_text())[0]["model_selection"][0]
    train, valid = ([graphs[at] for at in split[part]] for part in ("train", "validation"))
    if args.model == "wlsk":
        print(wlsk_seconds(train, valid))
    else:
        model = network(args.model, train, max(graph.label for graph in graphs) + 1, args.gin_width)
        training, validation = ([Data(g.x, g.arcs, y=torch.tensor([g.label])) for g in part] for part in (train, valid))
        print(seconds_per_epoch(model, training, validation, args.epochs, args.batch))


if __name__ == "__main__":
    main()
