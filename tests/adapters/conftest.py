import pytest

from rgg_graph import read_edges


@pytest.fixture
def read(tmp_path):
    """Read a file with these contents. Return its edges, by the graph's ids, and what was read."""

    def read(contents, name="edges", **options):
        path = tmp_path / name
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        loaded = read_edges(path, **options)
        graph = loaded.graph
        assert len(loaded.table) == len(graph.sources)
        assert graph.ids.tolist() == sorted(set(graph.ids))
        return list(zip(graph.ids[graph.sources], graph.ids[graph.targets], strict=True)), loaded

    return read
