import random
import subprocess
import sys
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def toy():
    """Trees whose class is the colour that most of their nodes have."""
    draw, graphs, classes = random.Random(0), [], []
    for at in range(120):
        graph = nx.random_labeled_tree(draw.randrange(5, 12), seed=at)
        for node, values in graph.nodes(data=True):
            values.update(colour=["red", "blue"][(at + (node == 0)) % 2], size=draw.random())
        graphs.append(graph)
        classes.append(["ice", "tea"][at % 2])
    return graphs, np.array(classes)


@pytest.fixture
def examples():
    return ROOT / "datasets/examples"


@pytest.fixture
def command(tmp_path):
    """Runs the installed command line in the test's folder, and returns its stdout."""

    def run(*words):
        program = Path(sys.executable).with_name("sshpool-train")
        return subprocess.run([program, *words], cwd=tmp_path, check=True, capture_output=True, text=True).stdout

    return run
