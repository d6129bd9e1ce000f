"""Algorithms 1 to 5 of "Reconstructing Riemannian metrics from random geometric graphs"; see docs/paper.md."""

from rgg_graph.methods.cluster_net.clusters import Cluster, edge_density, generate_cluster
from rgg_graph.methods.cluster_net.distances import NetDistances, fine_distance
from rgg_graph.methods.cluster_net.fine import FineNet, refine_fine, refine_fine_net
from rgg_graph.methods.cluster_net.method import ClusterNet, measure_scales, split_roles
from rgg_graph.methods.cluster_net.net import CoarseNet, Roles, build_net
from rgg_graph.methods.cluster_net.scales import Scales

__all__ = [
    "Cluster",
    "ClusterNet",
    "CoarseNet",
    "FineNet",
    "NetDistances",
    "Roles",
    "Scales",
    "build_net",
    "edge_density",
    "fine_distance",
    "generate_cluster",
    "measure_scales",
    "refine_fine",
    "refine_fine_net",
    "split_roles",
]
