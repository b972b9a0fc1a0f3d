"""The reasons for one prediction."""

import html
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray


@dataclass
class Explanation:
    """What speaks for one prediction, and against it. In a notebook it displays as a page.

    Attributes:
        attributions: A signed number for each node, in the graph's own order. Positive speaks for the prediction.
        edges: The two ends of each edge.
        edge_attributions: A number for each of those.
        details: All that `sshpool-train explain --json` prints, such as `similar` and `substructures`.
        page: The HTML page, unless the graph is too large to draw.
    """

    attributions: NDArray[np.float64]
    edges: NDArray[np.int64] = field(repr=False)
    edge_attributions: NDArray[np.float64] = field(repr=False)
    details: dict[str, Any] = field(repr=False)
    page: str | None = field(repr=False)

    def save(self, path: str | Path) -> None:
        """Writes the page, which needs no other file."""
        if self.page is None:
            raise ValueError("the graph is too large to draw")
        Path(path).write_text(self.page, encoding="utf-8")

    def _repr_html_(self) -> str | None:
        if self.page is None:
            return None
        # In a frame, the page's styles leave the notebook alone.
        frame = 'sandbox="allow-scripts" style="width: 100%; height: 720px; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.page)}"></iframe>'
