"""Output files appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rgg_graph.core.errors import InputError


def _is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def require_writable(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` unless `whole_file(path)` can work, so that long work is not done in vain."""
    if _is_stream(Path(path)):
        return
    final = Path(path).resolve()
    if Path(path).is_symlink() and Path(path).is_relative_to("/dev"):  # as /dev/stdout is, when redirected
        raise InputError(f"Cannot write {path}: it would replace {final}. Name a file.")
    if final.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not final.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    if not os.access(final.parent, os.W_OK) or (final.exists() and not os.access(final, os.W_OK)):
        raise InputError(f"Cannot write {path}: permission denied.")


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same file name, and move it to `path` if the block succeeds.

    A symbolic link is followed, and a replaced file keeps its permissions. A pipe or device is yielded as it is.
    """
    require_writable(path)
    if _is_stream(Path(path)):
        yield Path(path)
        return
    final = Path(path).resolve()
    with TemporaryDirectory(prefix=".rgg-graph-", dir=final.parent) as folder:
        temporary = Path(folder) / Path(path).name
        yield temporary
        if final.exists():
            shutil.copymode(final, temporary)
        temporary.replace(final)
