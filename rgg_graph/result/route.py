"""The answer to a shortest-path query."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from rgg_graph.core.arrays import FloatArray

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class Route:
    """A path along edges or, as a geodesic, by any near nodes. Between components it is empty, and infinitely long.

    Attributes:
        nodes: The ids from the source to the target.
        steps: The latent distance of each step.
        distance: The latent distance between the two ends. `length` is as a rule a little above it.
        fitted: Whether the route lies in a component that was large enough to fit.
    """

    nodes: list[Hashable]
    steps: FloatArray
    distance: float
    fitted: bool

    @property
    def length(self) -> float:
        """The sum of the steps."""
        return float(self.steps.sum()) if self.nodes else np.inf

    def to_frame(self) -> "pd.DataFrame":
        """Return one row for each step: source, target, latent_distance, length (so far), fitted."""
        import pandas as pd

        ids = np.fromiter(self.nodes, object, len(self.nodes))
        return pd.DataFrame(
            {
                "source": ids[:-1],
                "target": ids[1:],
                "latent_distance": self.steps,
                "length": self.steps.cumsum(),
                "fitted": self.fitted,
            }
        )
