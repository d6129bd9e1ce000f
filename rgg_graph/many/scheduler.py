"""Connect to a Dask scheduler. Its address is never repeated, since people put secrets in addresses."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from rgg_graph.core.errors import InputError, WorkerError


@contextmanager
def connected(address: str) -> Iterator[Any]:
    """Give a client, set up by Dask's own configuration."""
    if not address.strip() or any(mark in address for mark in "@?#"):
        raise InputError(
            "--scheduler takes an address such as tcp://host:8786, without a login. "
            "Dask reads certificates for tls:// from its own configuration."
        )
    try:
        from distributed import Client
        from distributed.utils import silence_logging_cmgr
    except ModuleNotFoundError:
        raise InputError("--scheduler needs Dask. Install it with: pip install 'rgg-graph[dask]'") from None
    try:
        client = Client(address, set_as_default=False)
    except OSError:
        raise WorkerError("No Dask scheduler answers at the address of --scheduler.") from None
    except (ValueError, TypeError, RuntimeError, AssertionError):
        raise InputError(
            "Dask cannot use the address of --scheduler. Write tcp://host:8786, or for tls:// configure certificates."
        ) from None
    # Dask logs a lost connection with a traceback, and the error says it in a line.
    with silence_logging_cmgr("critical"), client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # Dask's advice is to read the data on the workers
        if not client.nthreads():
            warnings.warn("The cluster has no workers yet. Waiting for some.", stacklevel=2)
        yield client
