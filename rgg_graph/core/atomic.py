"""Output files appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rgg_graph.core.errors import InputError


def is_stream(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def require_writable(path: str | os.PathLike[str]) -> None:
    """Raise `InputError` unless `whole_file(path)` can work, so that long work is not done in vain."""
    if is_stream(Path(path)):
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
def naming_failures(name: str | os.PathLike[str]) -> Iterator[None]:
    """Make an `OSError` name the output. A full disk's names no file, and others name the temporary one."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        raise OSError(error.errno, cause, os.fspath(name)) from error


@contextmanager
def whole_file(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary path with the same file name, and move it to `path` if the block succeeds.

    A symbolic link is followed, and a replaced file keeps its permissions. A pipe or device is yielded as it is.
    """
    require_writable(path)
    with naming_failures(path):
        if is_stream(Path(path)):
            yield Path(path)
            return
        final = Path(path).resolve()
        # Not from `tempfile`: its folders are private, and on Windows a file takes that with it when it is moved.
        folder = final.with_name(f".rgg-graph-{secrets.token_hex(8)}")
        temporary = folder / Path(path).name
        try:
            folder.mkdir()
            if final.exists():  # a private file's new contents are private from the start
                temporary.touch(0o600)
            yield temporary
            if final.exists():
                shutil.copymode(final, temporary)
            temporary.replace(final)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
