from types import SimpleNamespace

import igraph
import numpy as np
import psutil
import pytest

from rgg_graph import ClusterNet, InputError, NoGeometryError, TooLargeError, evaluate, simulate
from rgg_graph.core.compiled import using_threads
from rgg_graph.core.graph import simple_adjacency
from rgg_graph.core.links import as_link
from rgg_graph.methods.geometry import Options

WIDE = f"linear:{np.pi}"


def fit(world, method=None, **options):
    return (method or ClusterNet()).fit(world.adjacency, Options(**{"link": world.link} | options))


def pairs(world):
    return np.random.default_rng(0).integers(len(world.points), size=(2, 20_000), dtype=np.int32)


def errors(world, geometry):
    return (geometry.distances(*pairs(world)) - world.distances(*pairs(world))) / world.diameter


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def unplaced(first, second, nodes):
    return SimpleNamespace(adjacency=simple_adjacency(nodes, first, second), link=as_link("gaussian:1"))


def random_graph(chances):
    return unplaced(*np.nonzero(np.triu(np.random.default_rng(0).random(chances.shape) < chances, 1)), len(chances))


@pytest.fixture(scope="module")
def sphere():
    return simulate(1500, link=WIDE)


@pytest.fixture(scope="module")
def by_the_recipe(sphere):
    return fit(sphere).geometry


@pytest.mark.parametrize(("space", "diameter"), [("sphere", np.pi), ("torus", 0.5**0.5)])
def test_the_error_at_8000_nodes_and_its_fall_with_n(space, diameter):
    small, large = (simulate(nodes, space, f"linear:{diameter}") for nodes in (2000, 8000))
    before, after = (evaluate(fit(w, sparsity=1.0).geometry.distances, w, rescale=False) for w in (small, large))
    assert after.rms <= 0.035 * diameter
    assert after.worst <= 0.17 * diameter
    assert after.rms <= before.rms * 4**-0.25


@pytest.mark.parametrize(
    ("model", "most"),
    [
        ({"link": WIDE, "sparsity": 0.6}, 0.08),
        ({"link": WIDE, "dimension": 3}, 0.08),
        ({"space": "torus", "dimension": 1, "mean_degree": 80}, 0.06),
        ({"space": "box", "link": "exponential:0.4", "density_ratio": 5}, 0.05),
        ({"space": "cigar", "mean_degree": 80, "sparsity": 0.7}, 0.06),
        ({"space": "hyperbolic", "link": "logistic", "mean_degree": 80}, 0.07),
    ],
    ids=str,
)
def test_told_only_the_link_it_finds_the_rest_and_knows_its_error(model, most):
    world = simulate(1500, **model)
    found = fit(world)
    assert (found.finding.verdict, found.finding.dimension) == ("geometric", world.dimension)
    assert found.finding.sparsity == pytest.approx(world.sparsity, rel=0.1)
    assert rms(errors(world, found.geometry)) < most
    bounds = 1.96 * found.geometry.standard_errors(*pairs(world)) / world.diameter
    assert 0.88 < np.mean(np.abs(errors(world, found.geometry)) < bounds) < 0.995


def test_probabilities_match_the_share_of_edges(sphere, by_the_recipe):
    chances, joined = by_the_recipe.probabilities(*pairs(sphere)), sphere.adjacency[*pairs(sphere)]
    band = (chances * 5).astype(int)
    assert np.abs(np.bincount(band, joined - chances) / np.bincount(band)).max() < 0.04


def test_the_embedding_follows_the_distances():
    world = simulate(800, "box", mean_degree=80)
    points, (first, second) = fit(world).geometry.embedding(), pairs(world)
    assert rms(np.linalg.norm(points[first] - points[second], axis=1) - world.distances(first, second)) < 0.08


def test_every_edge_gets_a_positive_finite_length(sphere, by_the_recipe):
    lengths = by_the_recipe.distances(sphere.graph.sources, sphere.graph.targets)
    assert 0 < lengths.min() < lengths.max() < np.inf


def test_the_unit_of_the_link_is_the_unit_of_the_distances(sphere):
    metres, kilometres = (fit(sphere, link=as_link(f"linear:{np.pi * scale}")).geometry for scale in (1000, 1))
    assert metres.distances(*pairs(sphere)).mean() == pytest.approx(
        1000 * kilometres.distances(*pairs(sphere)).mean(), rel=0.02
    )


def test_the_seed_fixes_the_result_on_any_number_of_threads(sphere):
    def distances(threads):
        with using_threads(threads):
            return fit(sphere).geometry.distances(*pairs(sphere))

    assert np.array_equal(distances(1), distances(2))


@pytest.mark.parametrize("method", [ClusterNet(gated_psi=True), ClusterNet(splits=True)], ids=str)
def test_the_papers_own_choices_work_and_cost_accuracy(sphere, by_the_recipe, method):
    recipe, own = (rms(errors(sphere, geometry)) for geometry in (by_the_recipe, fit(sphere, method).geometry))
    assert 1.2 * recipe < own < 0.13  # guessing one distance scores 0.22


@pytest.mark.parametrize(
    "method", [ClusterNet(padding=True), ClusterNet(gated_psi=True, splits=True, padding=True)], ids=str
)
def test_padding_gives_upper_bounds(sphere, method):
    geometry = fit(sphere, method).geometry
    assert errors(sphere, geometry).min() >= 0
    assert np.corrcoef(geometry.distances(*pairs(sphere)), sphere.distances(*pairs(sphere)))[0, 1] > 0.6


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"link": None}, "needs the link"),
        ({"link": as_link("step:1")}, "nearly a step"),
        ({"sparsity": 0.6}, "contradicts"),
    ],
)
def test_it_says_why_a_link_will_not_do(sphere, options, cause):
    with pytest.raises(InputError, match=cause):
        fit(sphere, **options)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: simulate(1500, link=WIDE, sparsity=0.04), "too sparse"),
        (lambda: random_graph(np.full((800, 800), 0.1)), "no geometry"),
        (lambda: random_graph(np.outer(*[np.linspace(0.1, 0.9, 800)] * 2)), "no geometry"),
        (lambda: simulate(800, mean_degree=60, bipartite=True), "bipartite"),
    ],
    ids=["sparse", "random", "degrees only", "bipartite"],
)
def test_it_returns_no_distances_where_it_sees_no_geometry(make, cause):
    with pytest.raises(NoGeometryError, match=cause):
        fit(make())
    assert fit(make(), require_geometry=False).finding.verdict == "none"


def test_a_link_of_the_wrong_shape_is_refused():
    with pytest.raises(InputError, match="contradicts the link's shape"):
        fit(simulate(1000, link="step:0.6"), link=as_link("gaussian:0.3"))


def test_communities_and_hubs_are_weak():
    block = np.arange(1000) % 5
    communities = fit(random_graph(np.where(block[:, None] == block, 0.3, 0.03))).finding
    hubs = fit(simulate(1000, mean_degree=80, hubs=0.7)).finding
    assert (communities.verdict, hubs.verdict, communities.hubs, hubs.hubs) == ("weak", "weak", False, True)


def test_a_large_sparse_graph_is_refused_before_the_work():
    with pytest.raises(InputError, match=r"too sparse.*50,000 nodes"):
        fit(simulate(50_000))


def test_a_net_too_large_for_memory_is_refused(sphere, monkeypatch):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=2**20))
    with pytest.raises(TooLargeError, match="cluster-net"):
        fit(sphere)


@pytest.mark.parametrize("gated_psi", [False, True])
@pytest.mark.parametrize(
    "graph",
    [
        igraph.Graph.Ring(6),
        igraph.Graph.Ring(200, circular=False),
        igraph.Graph.Star(30),
        igraph.Graph.Full(7),
        igraph.Graph.Tree(100, 2),
        igraph.Graph.Lattice([12, 12], circular=False),
        igraph.Graph.Famous("Zachary"),
    ],
    ids=["ring", "path", "star", "clique", "tree", "grid", "karate"],
)
def test_forced_on_any_graph_it_gives_usable_numbers_and_no_false_assurance(graph, gated_psi):
    ends = np.transpose(graph.get_edgelist())
    found = fit(unplaced(*ends, graph.vcount()), ClusterNet(gated_psi=gated_psi), require_geometry=False)
    assert found.finding.verdict != "geometric"
    for values in (found.geometry.distances(*ends), found.geometry.standard_errors(*ends)):
        assert 0 < values.min() <= values.max() < np.inf
    assert np.isfinite(found.geometry.embedding()).all()
