import io
import json
import pickle
import re
import zipfile
from collections import namedtuple
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from fractions import Fraction
from ipaddress import ip_address
from pathlib import Path, PureWindowsPath
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import rgg_graph
from rgg_graph import InputError
from rgg_graph.result.saved.archive import VERSION

FROZEN = Path(__file__).parent / "frozen"
IDS = [
    *(1, "1", b"1", (1,), ("1",), ((1, 2), None), frozenset({1, "a"}), None, False, 2**80, -0.5, float("inf"), 2j),
    *("", "NA", "01001", " a\n", "\0", "東京", "\ud800", ("float", "1"), Decimal("1.10"), Fraction(1, 3), UUID(int=5)),
    *(date(2020, 1, 2), time(3, 4), timedelta(1, 2, 3), datetime(2020, 1, 2), datetime(2020, 1, 3, tzinfo=UTC)),
    *(
        datetime(2021, 10, 31, 2, 30, fold=1, tzinfo=ZoneInfo("Europe/Paris")),
        pd.Timestamp("2020-01-05 1:2:3.000000004"),
    ),
    *(
        pd.Timestamp("2020-06-01", tz="Asia/Tokyo"),
        np.float32(0.1),
        np.int16(7),
        np.str_("x"),
        np.datetime64("1999-01"),
    ),
    *(ip_address("10.0.0.1"), ip_address("::1"), Path("a/b"), PureWindowsPath("c:/d")),
]


@pytest.fixture
def saved(result, tmp_path):
    result.save(tmp_path / "towns.rgg")
    return tmp_path / "towns.rgg"


def with_ids(result, ids):
    ids = np.fromiter([*ids, *result.graph.ids[len(ids) :]], object)
    return replace(result, graph=replace(result.graph, ids=ids, vertex_numbers=None))


def rewrite(path, edit=lambda manifest: None, members=None):
    with zipfile.ZipFile(path) as archive:
        contents = {name: archive.read(name) for name in archive.namelist()}
    manifest = json.loads(contents["manifest.json"])
    edit(manifest)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (contents | {"manifest.json": json.dumps(manifest)} | (members or {})).items():
            archive.writestr(name, content)


def test_a_loaded_result_gives_the_same_answers(result, saved):
    loaded = rgg_graph.load(saved, threads=1)
    assert (loaded.summary(), repr(loaded), loaded.threads) == (result.summary(), repr(result), 1)
    for question in ("to_frame", "node_frame", "nearest", "missing_links", "surprising_edges"):
        pd.testing.assert_frame_equal(getattr(loaded, question)(), getattr(result, question)(), check_exact=True)
    np.testing.assert_array_equal(loaded.distance_matrix(), result.distance_matrix())
    assert loaded.distance(0, 9) == result.distance("n000", "n009")  # igraph's vertex indices still work


def test_saving_again_gives_the_same_bytes(saved, tmp_path):
    rgg_graph.load(saved).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == saved.read_bytes()


def test_ids_of_every_common_type_come_back_exactly(result, tmp_path):
    with_ids(result, IDS).save(tmp_path / "ids.rgg")
    loaded = rgg_graph.load(tmp_path / "ids.rgg")
    for found, given in zip(loaded.graph.ids, IDS, strict=False):
        assert (type(found), found) == (type(given), given)
        assert isinstance(given, frozenset) or repr(found) == repr(given)
    assert loaded.distance((1,), "1") == result.distance(*result.graph.ids[[3, 1]])


def test_a_named_tuple_still_names_its_node(result, tmp_path):
    cell = namedtuple("Cell", "row column")(1, 2)
    with_ids(result, ["alone", cell]).save(tmp_path / "ids.rgg")
    assert rgg_graph.load(tmp_path / "ids.rgg").nearest([cell], 1).source.tolist() == [cell]


def test_an_id_that_needs_code_is_refused_and_the_old_file_kept(result, saved):
    before = saved.read_bytes()
    with pytest.raises(InputError, match=r"Cannot save the node id range\(0, 3\)"):
        with_ids(result, [("a", range(3))]).save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_other_files_are_named_as_such(tmp_path):
    archive = io.BytesIO()
    np.savez(archive, a=np.arange(3))
    for content in (b"", b"source,target\n1,2\n", pickle.dumps([1]), archive.getvalue()):
        (tmp_path / "other").write_bytes(content)
        with pytest.raises(InputError, match="is not a saved result"):
            rgg_graph.load(tmp_path / "other")
    with pytest.raises(InputError, match=r"Cannot read .*absent: No such file"):
        rgg_graph.load(tmp_path / "absent")


def test_a_file_cut_short_is_called_damaged(saved):
    whole = saved.read_bytes()
    for length in (10, len(whole) // 2, len(whole) - 5):
        saved.write_bytes(whole[:length])
        with pytest.raises(InputError, match="damaged or incomplete"):
            rgg_graph.load(saved)


def test_a_changed_byte_is_refused_or_harmless(saved, tmp_path):
    whole, rng, refused = saved.read_bytes(), np.random.default_rng(0), 0
    for position in (*rng.integers(len(whole), size=60), *rng.integers(-1500, 200, 120)):
        changed = bytearray(whole)
        changed[position] ^= 1 << rng.integers(8)
        saved.write_bytes(changed)
        try:
            rgg_graph.load(saved).save(tmp_path / "again")
        except InputError:
            refused += 1
        else:
            assert (tmp_path / "again").read_bytes() == whole
    assert refused >= 60


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda manifest: manifest.update(version=VERSION + 1), f"version {VERSION + 1} of the format.*Upgrade"),
        (lambda manifest: manifest["geometry"]["parts"][0].update(kind="Path"), "kind of 'Path'.*Upgrade"),
        (lambda manifest: manifest["geometry"]["parts"][0]["manifold"].update(kind="knot"), "kind of 'knot'.*Upgrade"),
        (lambda manifest: manifest["geometry"]["parts"][0]["manifold"].update(dimension=9), "damaged.*dimension"),
        (lambda manifest: manifest["geometry"]["parts"][0].update(scale="1"), "damaged.*scale"),
        (lambda manifest: manifest["geometry"]["parts"].reverse(), "damaged.*does not fit"),
        (lambda manifest: manifest.pop("report"), "damaged"),
        (lambda manifest: manifest.update(geometry=None), "damaged"),
        (lambda manifest: manifest["graph"].update(nodes={"ids": ["a"]}), "damaged.*does not fit"),
    ],
)
def test_a_manifest_that_this_release_cannot_follow_is_refused(saved, edit, message):
    rewrite(saved, edit)
    with pytest.raises(InputError, match=message):
        rgg_graph.load(saved)


def test_a_field_that_may_be_null_may_be_absent(result, saved):
    rewrite(saved, lambda manifest: manifest["graph"].pop("vertex_numbers"))
    assert rgg_graph.load(saved).summary() == result.summary()


def test_a_pickled_array_is_never_unpickled(saved):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}], object), allow_pickle=True)
    rewrite(saved, members={"graph/sources.npy": pickled.getvalue()})
    with pytest.raises(InputError, match=r"damaged.*allow_pickle"):
        rgg_graph.load(saved)


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_files_of_every_version_still_give_their_answers(version):
    files = sorted(FROZEN.glob(f"version-{version}/*.rgg"))
    assert files, "Freeze this version of the format with `python tests/result/freeze.py`."
    for file in files:
        loaded, frozen = rgg_graph.load(file), json.loads(file.with_suffix(".json").read_text())
        assert (loaded.report.verdict, loaded.report.dimension) == (frozen.pop("verdict"), frozen.pop("dimension"))
        pairs = frozen.pop("sources"), frozen.pop("targets")
        for question, answers in frozen.items():
            np.testing.assert_allclose(getattr(loaded, question)(*pairs), answers, 1e-4, 1e-9, err_msg=file.name)
        assert len(loaded.nearest(pairs[0], 1))


def spoiled_arrays(path):
    """Yield the name and new bytes of each array, once a row short and, if it holds indices, once out of range."""
    with zipfile.ZipFile(path) as archive:
        arrays = {name: np.load(archive.open(name)) for name in archive.namelist() if name.endswith(".npy")}
    for name, array in arrays.items():
        spoiled = [array[:-1]] if len(array) else []
        if array.dtype in (np.int16, np.int32):
            spoiled.append(np.where(np.arange(array.size).reshape(array.shape) == 3, 30_000, array).astype(array.dtype))
        for changed in spoiled:
            np.save(content := io.BytesIO(), changed)
            yield name, content.getvalue()


@pytest.mark.parametrize("file", sorted(FROZEN.glob("*/*.rgg")), ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_arrays_that_do_not_fit_together_are_refused_or_harmless(file, tmp_path):
    ends, refused = json.loads(file.with_suffix(".json").read_text()), 0
    expected = rgg_graph.load(file).pair_distances(ends["sources"], ends["targets"])
    for name, content in spoiled_arrays(file):
        (tmp_path / "spoiled.rgg").write_bytes(file.read_bytes())
        rewrite(tmp_path / "spoiled.rgg", members={name: content})
        try:
            loaded = rgg_graph.load(tmp_path / "spoiled.rgg")
        except InputError as error:
            assert "damaged" in str(error)
            refused += 1
        else:  # a list of any length, or one that the reader works out anew
            np.testing.assert_array_equal(loaded.pair_distances(ends["sources"], ends["targets"]), expected, name)
    assert refused >= 10


def test_a_link_is_read_on_the_grid_that_the_file_gives(result, saved):
    with zipfile.ZipFile(saved) as archive:
        names = [f"geometry/parts/0/link/{name}.npy" for name in ("distances", "logits")]
        thinned = {name: np.load(archive.open(name))[::2] for name in names}
    for name, array in thinned.items():
        np.save(content := io.BytesIO(), array)
        rewrite(saved, members={name: content.getvalue()})
    assert rgg_graph.load(saved).edge_probabilities == pytest.approx(result.edge_probabilities, abs=0.01)


def test_the_manifest_names_no_class(saved):
    with zipfile.ZipFile(saved) as archive:
        assert not re.search(r'"class"|Surface|Patchwork', archive.read("manifest.json").decode())
