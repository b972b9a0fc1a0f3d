"""Random graphs, and a layer's values and gradients on them, for the scripts that make fixtures."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

FIXTURES = Path(__file__).resolve().parents[1] / "crates/sshpool-nn/tests/fixtures"
Tensors = dict[str, Tensor]
Json = dict[str, object]


class Graph(NamedTuple):
    nodes: int
    edges: list[tuple[int, int]]


def random_graph(rng: np.random.Generator, nodes: int, degree: float) -> Graph:
    pairs = [(u, v) for u in range(nodes) for v in range(u + 1, nodes)]
    return Graph(nodes, [pair for pair in pairs if rng.random() * (nodes - 1) < degree])


def arcs_of(graphs: list[Graph]) -> Tensor:
    """All edges in order, then all of them reversed."""
    first = np.cumsum([0, *(g.nodes for g in graphs)])
    edges = [(u + at, v + at) for g, at in zip(graphs, first, strict=False) for u, v in g.edges]
    return torch.tensor(edges + [(v, u) for u, v in edges], dtype=torch.long).view(-1, 2).T


def owners_of(graphs: list[Graph]) -> Tensor:
    return torch.repeat_interleave(torch.tensor([g.nodes for g in graphs]))


def tensor_json(value: Tensor) -> Json:
    assert value.dim() == 2
    return {"shape": list(value.shape), "values": value.round(decimals=8).flatten().tolist()}


def require_apart(keys: Tensor, graphs: list[Graph]) -> None:
    """No two keys of a graph may be so close that single precision would order them otherwise."""
    for own in keys.detach().flatten().split([g.nodes for g in graphs]):
        assert bool((own.sort().values.diff() > 1e-3).all()), "a near tie: try another seed"


def case(graphs: list[Graph], shapes: dict[str, tuple[int, int]], forward: Callable[[Tensors], Tensors]) -> Json:
    """Runs `forward` on random inputs of the given shapes. Its outputs named `const_*` get no probe."""
    torch.manual_seed(1)
    inputs = {name: (0.6 * torch.randn(shape)).round(decimals=3).requires_grad_() for name, shape in shapes.items()}
    outputs = forward(inputs)
    constants = {name.removeprefix("const_"): outputs.pop(name) for name in list(outputs) if name.startswith("const_")}
    probes = {name: torch.randn(value.shape).round(decimals=2) for name, value in outputs.items()}
    total = torch.stack([(outputs[name] * probe).sum() for name, probe in probes.items()]).sum()
    gradients = dict(zip(inputs, torch.autograd.grad(total, list(inputs.values())), strict=True))
    idle = [name for name, gradient in gradients.items() if gradient.abs().max() < 1e-3]
    assert not idle, f"no gradient reaches {idle}: try another seed"
    groups = {"inputs": inputs, "outputs": outputs, "probes": probes, "gradients": gradients}
    return {
        "graphs": [g._asdict() for g in graphs],
        **{group: {name: tensor_json(value) for name, value in tensors.items()} for group, tensors in groups.items()},
        **{name: tensor_json(value) for name, value in constants.items()},
    }


def linear(name: str, weight: Tensor, bias: Tensor | None = None) -> Tensors:
    """The parameters of a torch Linear, whose weight is [out, in]."""
    return {f"{name}.weight": weight.T} | ({} if bias is None else {f"{name}.bias": bias[0]})
