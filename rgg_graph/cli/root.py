"""The `rgg-graph` command: finds subcommands, and turns failures into a line or two."""

import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from rgg_graph.cli.bars import Bars
from rgg_graph.cli.options import file_failure
from rgg_graph.cli.startup import prepare
from rgg_graph.core.errors import RggGraphError
from rgg_graph.core.progress import listening

# Each command lives in the module of its name, which is imported only to run it.
_COMMANDS = {
    "fit": "Add latent distances to the edges of a graph file.",
    "neo4j": "Read a graph from Neo4j and write distances back.",
    "query": "Ask a saved result for distances, neighbours and paths.",
    "simulate": "Draw a random geometric graph with known distances.",
    "demo": "Recover a curved surface from a generated graph.",
}


class _Interrupted(click.ClickException):
    exit_code = 128 + signal.SIGINT

    def show(self, file: Any = None) -> None:
        click.echo(self.message, err=True)


@contextmanager
def _short_errors() -> Iterator[None]:
    try:
        yield
    except (click.exceptions.NoArgsIsHelpError, BrokenPipeError):
        raise
    except click.UsageError as error:
        hint = f"\nSee '{error.ctx.command_path} --help'." if error.ctx else ""
        raise click.UsageError(" ".join(error.format_message().split()) + hint) from None
    except RggGraphError as error:
        raise click.ClickException(_with_notes(str(error), error)) from None
    except OSError as error:
        raise click.ClickException(_with_notes(file_failure(error), error)) from None
    except MemoryError:
        raise click.ClickException("Out of memory. Use a smaller graph or a larger machine.") from None
    except KeyboardInterrupt as error:
        raise _Interrupted(_with_notes(str(error) or "Interrupted.", error)) from None


def _with_notes(message: str, error: BaseException) -> str:
    return " ".join([message, *getattr(error, "__notes__", [])])


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Let `kill` unwind like Ctrl-C, so that temporary files are removed."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", file=sys.stderr)


class _Root(click.Group):
    _owns_process = False

    def __call__(self, *args: Any, **options: Any) -> Any:
        self._owns_process = True  # click's test runner calls `main` instead
        return super().__call__(*args, **options)

    def main(self, *args: Any, **options: Any) -> Any:
        # On Windows, click would turn `--type *` into the folder's file names, and expand $name in a query.
        return super().main(*args, **{**options, "windows_expand_args": False})

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"rgg_graph.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        if self._owns_process and args[0] in _COMMANDS and not {*args} & {*ctx.help_option_names}:
            prepare(args[0])
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _short_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _short_errors(), _termination_as_interrupt(), warnings.catch_warnings():
            warnings.showwarning = _show_warning
            return super().invoke(ctx)


@click.group("rgg-graph", cls=_Root, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="rgg-graph", message="%(package)s %(version)s")
@click.pass_context
def main(context: click.Context) -> None:
    """Recover the geodesic distances behind a network from its edges."""
    if sys.stderr.isatty():
        context.with_resource(listening(Bars().stage))
