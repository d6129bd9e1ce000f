import errno
import os
import stat

import pytest

from rgg_graph import InputError
from rgg_graph.core.atomic import whole_file


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "out.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), whole_file(path) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_a_replaced_file_keeps_its_permissions_and_its_link(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link.png"
    real.touch(0o600)
    link.symlink_to(real)
    with whole_file(link) as temporary:
        assert temporary.suffix == ".png"
        temporary.write_text("new")
    assert link.is_symlink()
    assert real.read_text() == "new"
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    with whole_file(pipe) as temporary:
        temporary.write_text("rows")
    assert os.read(reader, 10) == b"rows"
    assert pipe.is_fifo()
    os.close(reader)


@pytest.mark.parametrize(("name", "cause"), [("absent/out.csv", "no folder"), (".", "is a folder")])
def test_an_impossible_place_is_named(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause), whole_file(tmp_path / name):
        pass


def test_a_new_file_is_made_in_a_folder_that_is_no_more_private_than_its_own(tmp_path):
    """On Windows, a folder made with mode 700 passes an owner-only access list on to its files."""
    (usual := tmp_path / "usual").mkdir()
    with whole_file(usual / "out.csv") as temporary:
        assert temporary.parent.stat().st_mode == usual.stat().st_mode
        temporary.write_text("new")


def test_a_private_file_stays_private_while_it_is_rewritten(tmp_path):
    (path := tmp_path / "out.csv").touch(0o600)
    with whole_file(path) as temporary:
        temporary.write_text("secret")
        assert stat.S_IMODE(temporary.stat().st_mode) == 0o600


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(OSError, match="No space left") as failure, whole_file(tmp_path / "out.csv"):
        raise OSError(errno.ENOSPC, "a library's own words")
    assert failure.value.filename == str(tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())
