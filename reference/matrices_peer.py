#!/usr/bin/env python3
"""Draws 500 correlation matrices of 200 regions, or times a weighted GIN on them in PyTorch Geometric.

The model is that of `--model gin`: a node's features are its one-hot name and its row of the matrix,
and each edge's weight multiplies its message. `time` prints the seconds per epoch on one thread.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch_geometric import nn as pyg
from torch_geometric.data import Batch, Data

from peers import Output, head, seconds_per_epoch

SUBJECTS, REGIONS, WIDTH, BATCH = 500, 200, 32, 32
TRAIN, VALID = 400, 50


def draw(folder: Path) -> None:
    random = np.random.default_rng(0)
    loadings = random.normal(size=(REGIONS, 16)) / 2
    series = (loadings @ random.normal(size=(16, 150)) + random.normal(size=(REGIONS, 150)) for _ in range(SUBJECTS))
    folder.mkdir(exist_ok=True)
    np.save(folder / "all.npy", np.stack([np.corrcoef(one) for one in series]).astype("f4"))
    parts = ["train"] * TRAIN + ["valid"] * VALID + ["test"] * (SUBJECTS - TRAIN - VALID)
    rows = "".join(f"{at},{at % 2},{part}\n" for at, part in enumerate(parts))
    (folder / "graphs.csv").write_text(f"graph,label,split\n{rows}")


class WeightedGin(nn.Module):
    def __init__(self, is_sparse_product: bool) -> None:
        super().__init__()
        self.embed, self.add = nn.Linear(2 * REGIONS, WIDTH), pyg.SimpleConv("sum", combine_root="sum")
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Linear(WIDTH, WIDTH), nn.BatchNorm1d(WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH))
            for _ in range(3)
        )
        self.head, self.is_sparse_product = head(4 * WIDTH, WIDTH, 2), is_sparse_product

    def forward(self, batch: Batch) -> Output:
        arcs: Tensor = batch.edge_index
        weights: Tensor | None = batch.edge_attr
        if self.is_sparse_product:
            # The arcs are sorted and symmetric, so they are compressed rows as they stand.
            nodes = batch.num_nodes
            starts = torch.searchsorted(arcs[0], torch.arange(nodes + 1))
            arcs, weights = torch.sparse_csr_tensor(starts, arcs[1], batch.edge_attr, (nodes, nodes)), None
        x = self.embed(batch.x)
        sums = [pyg.global_add_pool(x, batch.batch)]
        for layer in self.layers:
            x = layer(self.add(x, arcs, weights)).relu()
            sums.append(pyg.global_add_pool(x, batch.batch))
        return self.head(torch.cat(sums, 1)), 0.0


def graph(matrix: Tensor, label: int) -> Data:
    matrix = matrix.fill_diagonal_(0)
    arcs = matrix.nonzero().T.contiguous()
    features = torch.cat([torch.eye(REGIONS), matrix], 1)
    return Data(features, arcs, matrix[arcs[0], arcs[1]] / REGIONS, y=torch.tensor([label]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["draw", "time"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--sparse-product", action="store_true", help="use a CSR matrix in place of edge_index")
    args = parser.parse_args()
    if args.job == "draw":
        draw(args.folder)
        return
    torch.set_num_threads(1)
    graphs = [graph(matrix, at % 2) for at, matrix in enumerate(torch.from_numpy(np.load(args.folder / "all.npy")))]
    train, valid = graphs[:TRAIN], graphs[TRAIN : TRAIN + VALID]
    print(seconds_per_epoch(WeightedGin(args.sparse_product), train, valid, 2, BATCH))


if __name__ == "__main__":
    main()
