"""Recover the geodesic distances behind a network from its edges."""

from importlib import import_module
from pkgutil import extend_path
from typing import TYPE_CHECKING, Any

# Lets an installed copy supply `adapters` and `queries` when Python starts in the repository's root.
__path__ = extend_path(__path__, __name__)

if TYPE_CHECKING:
    from rgg_graph.adapters.files import read_edges as read_edges
    from rgg_graph.adapters.neo4j import Neo4jGraph as Neo4jGraph
    from rgg_graph.core.errors import InputError as InputError
    from rgg_graph.core.errors import NoGeometryError as NoGeometryError
    from rgg_graph.core.errors import RggGraphError as RggGraphError
    from rgg_graph.core.errors import TooLargeError as TooLargeError
    from rgg_graph.core.errors import WorkerError as WorkerError
    from rgg_graph.core.graph import Graph as Graph
    from rgg_graph.core.report import Report as Report
    from rgg_graph.facade import reconstruct as reconstruct
    from rgg_graph.many.reconstructing import reconstruct_many as reconstruct_many
    from rgg_graph.methods.cluster_net.method import ClusterNet as ClusterNet
    from rgg_graph.result.reconstruction import Reconstruction as Reconstruction
    from rgg_graph.result.reconstruction import load as load
    from rgg_graph.simulation.evaluation import Evaluation as Evaluation
    from rgg_graph.simulation.evaluation import evaluate as evaluate
    from rgg_graph.simulation.model import Simulation as Simulation
    from rgg_graph.simulation.model import simulate as simulate

# Imported on first use, so that `rgg-graph --help` loads neither SciPy nor Numba.
_HOMES = {
    "ClusterNet": "methods.cluster_net.method",
    "Evaluation": "simulation.evaluation",
    "Graph": "core.graph",
    "InputError": "core.errors",
    "Neo4jGraph": "adapters.neo4j",
    "NoGeometryError": "core.errors",
    "Reconstruction": "result.reconstruction",
    "Report": "core.report",
    "RggGraphError": "core.errors",
    "Simulation": "simulation.model",
    "TooLargeError": "core.errors",
    "WorkerError": "core.errors",
    "evaluate": "simulation.evaluation",
    "load": "result.reconstruction",
    "read_edges": "adapters.files",
    "reconstruct": "facade",
    "reconstruct_many": "many.reconstructing",
    "simulate": "simulation.model",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
