import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.integrate import solve_ivp

from rgg_graph import InputError, TooLargeError, simulate
from rgg_graph.cli import main
from rgg_graph.simulation.edges import EdgeLaw
from rgg_graph.simulation.spaces import Box, Cigar, HyperbolicDisc, Sphere, Torus

SPACES = [Sphere(1), Sphere(), Sphere(4), Torus(), Torus(3), Box(), Box(3), HyperbolicDisc(), Cigar()]


@pytest.mark.parametrize("space", SPACES, ids=repr)
def test_distances_are_a_metric_within_the_diameter(space):
    a, b, c = np.split(space.sample(30_000, np.random.default_rng(0)), 3)
    ab = space.distances(a, b)
    assert ab == pytest.approx(space.distances(b, a))
    assert not space.distances(a, a).any()
    assert (ab <= space.distances(a, c) + space.distances(c, b) + 1e-7).all()
    assert 0.75 * space.diameter < ab.max() <= space.diameter


@pytest.mark.parametrize(
    ("space", "first", "second", "distance"),
    [
        (Sphere(), [1, 0, 0], [0, 1, 0], np.pi / 2),
        (Torus(), [0.05, 0.1], [0.75, 0.5], 0.5),
        (Box(), [0.05, 0.1], [0.65, 0.9], 1),
        (HyperbolicDisc(), [-0.5, 0], [0.5, 0], 2 * np.log(3)),
        (Cigar(), [0.3, 0], [0.4, np.pi], 0.7),
        (Cigar(radius=12), [10, 0], [11.5, 2], 2.5),
    ],
)
def test_known_distances(space, first, second, distance):
    assert space.distances(np.array([first], float), np.array([second], float)) == pytest.approx([distance])


def test_cigar_distances_are_the_lengths_of_integrated_geodesics():
    def geodesic(_, state):
        r, _, dr, dtheta = state
        return [dr, dtheta, np.tanh(r) / np.cosh(r) ** 2 * dtheta**2, -4 * dr * dtheta / np.sinh(2 * r)]

    rng, checked = np.random.default_rng(0), 0
    for r, heading, length in rng.uniform([0.1, 0.05, 0.01], [3, 3.1, 3.5], (60, 3)):
        start = [r, 0, np.cos(heading), np.sin(heading) / np.tanh(r)]
        end = solve_ivp(geodesic, (0, length), start, "DOP853", rtol=1e-11, atol=1e-12).y[:2, -1]
        found = Cigar().distances(np.array([[r, 0]]), end[None])[0]
        if end[1] < np.pi:
            checked += 1
            assert found == pytest.approx(length, rel=1e-7)
        else:  # the other way round is shorter
            assert found < length
    assert checked > 40


@pytest.mark.parametrize(
    ("space", "area_within"),
    [
        (Sphere(), lambda r: 1 - np.cos(r)),
        (HyperbolicDisc(), lambda r: np.cosh(r) - 1),
        (Cigar(), lambda r: np.log(np.cosh(r))),
    ],
)
def test_points_are_uniform_by_area(space, area_within):
    pole, rim = (np.array([[0.0, 0, 1]]), np.pi) if space == Sphere() else (np.zeros((1, 2)), space.radius)
    radii = space.distances(space.sample(50_000, np.random.default_rng(0)), pole)
    assert np.mean(radii < 1.5) == pytest.approx(area_within(1.5) / area_within(rim), abs=0.01)


@pytest.mark.parametrize(
    "model",
    [
        {"link": "linear:3.2"},
        {"space": "torus", "link": "exponential:0.1", "sparsity": 0.4},
        {"space": "box", "link": "power:0.05,2", "dimension": 3, "density_ratio": 20, "clumps": 3},
        {"space": "hyperbolic", "link": "logistic:1", "hubs": 1.0},
        {"space": "cigar", "link": "gaussian:0.3", "bipartite": True},
        {"space": "torus", "link": "step:0.1"},
    ],
    ids=str,
)
def test_every_pair_is_joined_with_its_own_chance(model):
    world = simulate(900, **model)
    first, second = np.triu_indices(900, 1)
    chances = world.sparsity * world.link(world.distances(first, second))
    if "hubs" in model:
        chances = np.minimum(chances * world.weights[first] * world.weights[second], 1)
    if "bipartite" in model:
        chances *= world.sides[first] != world.sides[second]
    joined = world.adjacency.toarray()[first, second]
    band = np.digitize(chances, [1e-300, 1e-3, 0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 1])
    surplus, variance = np.bincount(band, joined - chances), np.bincount(band, chances * (1 - chances))
    assert joined.sum() > 500
    assert (np.abs(surplus) <= 4 * np.sqrt(variance)).all()


def test_work_follows_the_edges_when_the_link_is_short(monkeypatch):
    measured, distances = [], EdgeLaw.distances
    monkeypatch.setattr(EdgeLaw, "distances", lambda law, s, t: measured.append(len(s)) or distances(law, s, t))
    edges = simulate(50_000).adjacency.nnz / 2
    assert edges < sum(measured) < 15 * edges


@pytest.mark.parametrize(
    "model",
    [{}, {"link": "linear:3"}, {"link": "power", "hubs": 0.7}, {"false_edges": 0.2, "bipartite": True}],
    ids=str,
)
def test_the_mean_degree_is_the_one_asked_for(model):
    assert simulate(5000, mean_degree=24, **model).adjacency.nnz / 5000 == pytest.approx(24, rel=0.05)


def test_false_edges_are_their_share_and_respect_the_sides():
    world = simulate(3000, link="step:0.15", false_edges=0.2, bipartite=True)
    assert np.mean(world.edge_distances > 0.15) == pytest.approx(0.2, abs=0.01)
    assert (world.sides[world.graph.sources] != world.sides[world.graph.targets]).all()


def test_the_density_varies_by_the_ratio():
    counts = np.histogram(simulate(100_000, "torus", dimension=1, density_ratio=9, mean_degree=1).points, 50)[0]
    assert counts.max() / counts.min() == pytest.approx(9, rel=0.2)


def test_the_seed_fixes_the_graph():
    first, again, other = (simulate(300, seed=seed).adjacency for seed in (1, 1, 2))
    assert (first != again).nnz == 0 < (first != other).nnz


def test_igraph_edges_line_up_with_their_true_distances():
    world = simulate(200)
    assert np.array_equal(world.distances(*np.transpose(world.to_igraph().get_edgelist())), world.edge_distances)


@pytest.mark.parametrize("nodes", [2, 3, 7])
def test_tiny_graphs(nodes):
    assert simulate(nodes, link="step:4").adjacency.nnz == nodes * (nodes - 1)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({"nodes": 1}, "nodes"),
        ({"nodes": 10.5}, "whole number"),
        ({"space": "cube"}, "box"),
        ({"space": "cigar", "dimension": 3}, "dimension 2"),
        ({"dimension": 0}, "dimension"),
        ({"sparsity": 1.5}, "sparsity"),
        ({"hubs": float("nan")}, "hubs"),
        ({"link": "gaussian:0.01", "mean_degree": 50}, "at most"),
        ({"link": "gaussian:1", "mean_degree": 5, "sparsity": 0.5}, "Leave one out"),
    ],
)
def test_a_bad_model_is_refused_with_its_cause(model, cause):
    with pytest.raises(InputError, match=cause):
        simulate(**{"nodes": 100} | model)


def test_a_graph_too_large_for_memory_is_refused_before_it_is_drawn():
    with pytest.raises(TooLargeError, match="edges"):
        simulate(600_000, link="linear:3")


def test_the_command_writes_the_same_graph_with_its_truth(tmp_path):
    options = f"simulate -n 300 --space box --mean-degree 12 --seed 3 -o {tmp_path}/e.csv --points {tmp_path}/p.csv"
    run = CliRunner().invoke(main, options.split())
    world = simulate(300, "box", mean_degree=12, seed=3)
    edges, points = pd.read_csv(tmp_path / "e.csv"), pd.read_csv(tmp_path / "p.csv", index_col="node")
    assert f"--link {world.link} " in run.stderr
    assert edges.true_distance.to_numpy() == pytest.approx(world.edge_distances)
    steps = points.loc[edges.source].to_numpy() - points.loc[edges.target].to_numpy()
    assert np.hypot(*steps.T) == pytest.approx(world.edge_distances)


def test_the_command_writes_nothing_on_bad_input(tmp_path):
    run = CliRunner().invoke(main, f"simulate --link bell -o {tmp_path}/e.csv --points {tmp_path}/p.csv".split())
    assert run.exit_code == 1
    assert "No link family 'bell'" in run.stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("space", [*SPACES, HyperbolicDisc(radius=8)], ids=repr)
def test_each_node_points_to_its_true_nearest(space):
    world = simulate(300, space, neighbours=5, density_ratio=30)
    distances = world.distances(np.arange(300)[:, None], np.arange(300))
    assert world.graph.sources.tolist() == np.arange(300).repeat(5).tolist()
    assert world.edge_distances.reshape(300, 5) == pytest.approx(np.sort(distances)[:, 1:6])


def test_edge_weights_follow_the_distances_and_leave_the_edges_as_they_were():
    plain, counts, lengths = (simulate(500, "box", edge_weights=kind) for kind in (None, "counts", "lengths"))
    assert (counts.adjacency != plain.adjacency).nnz == (lengths.adjacency != plain.adjacency).nnz == 0
    expected = 20 * plain.link(plain.edge_distances)
    assert np.std((counts.graph.weights - 1 - expected) / expected**0.5) == pytest.approx(1, abs=0.1)
    assert np.std(np.log(lengths.to_igraph().es["weight"] / plain.edge_distances)) == pytest.approx(0.1, abs=0.01)


def test_the_command_writes_weighted_nearest_neighbours(rgg):
    rgg("simulate", "-n", 50, "--neighbours", 3, "--edge-weights", "lengths", "-o", "near.csv")
    world, table = simulate(50, neighbours=3, edge_weights="lengths"), pd.read_csv("near.csv")
    assert list(zip(table.source, table.target, strict=True)) == world.to_igraph().get_edgelist()
    assert table.weight.to_numpy() == pytest.approx(world.edge_weights)
    assert "Leave out" in rgg("simulate", "--neighbours", 3, "--hubs", 1).stderr
