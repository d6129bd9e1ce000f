"""What each of Algorithms 1 to 5 promises, checked against the true points."""

from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from rgg_graph import simulate
from rgg_graph.methods import cluster_net as paper
from rgg_graph.methods.geometry import Options

NODES = 3000
EVERYONE = np.arange(NODES)


@pytest.fixture(scope="module", params=[("sphere", np.pi), ("torus", 0.5**0.5)], ids=["sphere", "torus"])
def run(request):
    space, diameter = request.param
    world, rng = simulate(NODES, space, f"linear:{diameter}"), np.random.default_rng(0)
    scales, _ = paper.measure_scales(world.adjacency, Options(world.link, 1.0, 2), rng)
    net = paper.build_net(world.adjacency, scales, paper.Roles.shared(NODES), rng)
    return SimpleNamespace(world=world, scales=scales, net=net)


def ideal_radius(world, size):
    """The radius of a ball that holds `size` nodes."""
    return np.sort(world.distances(EVERYONE[:50, None], EVERYONE))[:, size].mean()


def radius(world, cluster):
    return world.distances(cluster.centre, cluster.members).max()


def axis_cosines(world, net):
    """The cosine of the angle at each centre between each two of its axes, at the clusters' true middles."""

    def middle(position):
        members = net.clusters[position].members
        return world.points[members[world.distances(members[:, None], members).sum(1).argmin()]]

    for position, axes in net.frames.items():
        centre = middle(position)
        steps = np.array([middle(axis) for axis in axes]) - centre
        on_sphere = len(centre) > world.dimension
        steps -= np.outer(steps @ centre, centre) if on_sphere else np.rint(steps)
        steps /= np.linalg.norm(steps, axis=1, keepdims=True)
        yield from (first @ second for first, second in combinations(steps, 2))


def test_edge_density_is_the_share_of_the_other_members_joined(run):
    members = np.array([3, 50, 700, 701])
    others = len(members) - np.isin(EVERYONE, members)
    assert paper.edge_density(run.world.adjacency, members) == pytest.approx(
        run.world.adjacency[members].sum(0) / others
    )


def test_algorithm_1_finds_a_tight_cluster_from_common_neighbours(run):
    cluster = paper.generate_cluster(run.world.adjacency, EVERYONE, EVERYONE, EVERYONE, 100, np.random.default_rng(1))
    assert len(set(cluster.members)) == 100
    assert cluster.centre in cluster.members
    assert np.median(run.world.distances(cluster.centre, cluster.members)) < 1.5 * ideal_radius(run.world, 100)
    assert radius(run.world, cluster) < 0.4 * run.world.diameter


def test_algorithm_2_makes_a_separated_net_of_tight_clusters_that_covers(run):
    clusters = [run.net.clusters[position] for position in run.net.frames]
    centres = np.array([cluster.centre for cluster in clusters])
    delta = ideal_radius(run.world, run.scales.coarse_size(NODES))
    apart = run.world.distances(centres[:, None], centres) + np.diag(np.full(len(centres), np.inf))
    assert np.median([radius(run.world, cluster) for cluster in clusters]) < 2 * delta
    assert run.world.distances(EVERYONE[:, None], centres).min(1).max() < 2 * delta
    assert np.median(apart.min(1)) > 0.7 * delta
    assert apart.min() > 0.1 * delta


def test_algorithm_2_gives_each_centre_a_nearly_orthogonal_frame(run):
    cosines = np.abs(list(axis_cosines(run.world, run.net)))
    assert len(cosines) == len(run.net.frames)
    assert np.median(cosines) < 0.3  # 0.71 for random directions
    assert np.quantile(cosines, 0.95) < 0.65
    reach = [
        run.world.distances(run.net.clusters[position].centre, run.net.clusters[axis].centre)
        for position, axes in run.net.frames.items()
        for axis in axes
    ]
    assert np.median(reach) == pytest.approx(run.scales.frame_radius, rel=0.15)


def test_frames_have_three_nearly_orthogonal_axes_in_dimension_3():
    nodes = 5000  # a third dimension takes more, for clusters that are as tight
    world, rng = simulate(nodes, "sphere", "linear:2.2", dimension=3), np.random.default_rng(0)
    scales, _ = paper.measure_scales(world.adjacency, Options(world.link, 1.0, 3), rng)
    net = paper.build_net(world.adjacency, scales, paper.Roles.shared(nodes), rng)
    cosines = np.abs(list(axis_cosines(world, net)))
    assert len(cosines) == 3 * len(net.frames)
    assert np.median(cosines) < 0.3  # 0.5 for random directions


@pytest.mark.parametrize(("gated", "slack"), [(False, 1.25), (True, 2)], ids=["all clusters", "gated frame"])
def test_algorithm_3_gives_each_node_a_tight_cluster(run, gated, slack):
    rng, size = np.random.default_rng(0), run.scales.fine_size(NODES)
    net = paper.build_net(run.world.adjacency, run.scales, paper.Roles.shared(NODES), rng, gated=gated)
    clusters, ideal = paper.refine_fine(net, EVERYONE[:200], EVERYONE, size), ideal_radius(run.world, size)
    assert all(cluster.members[0] == cluster.centre and len(cluster.members) == size for cluster in clusters)
    spreads = [run.world.distances(cluster.centre, cluster.members).mean() for cluster in clusters]
    assert np.mean(spreads) < slack * 2 / 3 * ideal  # the mean distance from the middle of a disc
    assert np.median([radius(run.world, cluster) for cluster in clusters]) < 1.6 * slack * ideal


def test_algorithm_4_makes_a_fine_net_that_covers(run):
    size = run.scales.cover_size(NODES)
    fine = paper.refine_fine_net(run.net, EVERYONE, size, np.random.default_rng(0))
    zeta = ideal_radius(run.world, size)
    assert np.array_equal(fine.cover[fine.centres], np.arange(len(fine.centres)))
    assert run.world.distances(EVERYONE[:, None], fine.centres).min(1).max() < 2 * zeta
    assert run.world.distances(EVERYONE, fine.centres[fine.cover]).max() < 4 * zeta
    assert len(fine.centres) < 3 * NODES / size


def test_algorithm_4_separates_its_centres_at_scales_above_the_noise_of_psi(run):
    centres = paper.refine_fine_net(run.net, EVERYONE, 150, np.random.default_rng(0)).centres
    apart, zeta = run.world.distances(centres[:, None], centres), ideal_radius(run.world, 150)
    assert apart[np.triu_indices(len(centres), 1)].min() > zeta / 2  # Lemma 8.4
    assert run.world.distances(EVERYONE[:, None], centres).min(1).max() < 1.5 * zeta


@pytest.mark.parametrize("padding", [False, True])
def test_algorithm_5_gives_upper_bounds_exactly_when_padded(run, padding):
    rng = np.random.default_rng(0)
    found = paper.fine_distance(run.world.adjacency, run.net, run.scales, EVERYONE, rng, padding=padding)
    estimates, truth = (
        found.table[np.ix_(found.cover[:300], found.cover)],
        run.world.distances(EVERYONE[:300, None], EVERYONE),
    )
    if padding:
        assert (estimates >= truth).all()
        assert estimates.mean() < 2.2 * truth.mean()
    else:
        assert np.mean(estimates >= truth) == pytest.approx(0.5, abs=0.1)


def test_the_28_splits_keep_roles_apart_and_reach_every_pair():
    casts, together = list(paper.split_roles(203, np.random.default_rng(0))), np.zeros((203, 203), bool)
    assert len(casts) == 28
    for roles in casts:
        assert sorted(np.concatenate([roles.witnesses, roles.net, roles.axes, roles.fine])) == list(range(203))
        together[np.ix_(roles.fine, roles.fine)] = True
    assert together.all()
