"""The installed command, as a process of its own."""

import os
import pty
import resource
import select
import signal
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import click
import pytest

from rgg_graph.cli import main


@pytest.fixture
def edges_file(plane_edges, tmp_path):
    path = tmp_path / "edges.txt"
    path.write_text("".join(f"{source} {target}\n" for source, target in plane_edges))
    return path


def imported(*arguments):
    run = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in run.stderr.splitlines()}, run


def test_help_lists_every_command_and_loads_no_large_library():
    modules, run = imported("-m", "rgg_graph.cli", "--help")
    assert "click" in modules
    assert not modules & {"numpy", "scipy", "numba", "pyarrow", "pandas", "igraph", "rich", "neo4j"}
    for name in main.list_commands(None):
        assert f"\n  {name} " in run.stdout
        assert main.get_command(None, name).name == name


def test_a_fit_in_a_pipe_prints_only_its_table_and_loads_only_what_it_needs(edges_file, plane_edges):
    modules, run = imported("-m", "rgg_graph.cli", "fit", edges_file, "--threads", "1")
    assert len(run.stdout.splitlines()) == 1 + len(plane_edges)
    assert "\x1b" not in run.stdout + run.stderr
    assert "numba" in modules
    assert not modules & {"pandas.core", "matplotlib.pyplot", "networkx", "neo4j", "rich", "scipy.stats"}


def test_a_terminal_shows_progress_and_gets_its_cursor_back(installed_command, edges_file, tmp_path):
    os.mkfifo(pipe := tmp_path / "slow.txt")
    screen, terminal = pty.openpty()
    command = [installed_command, "fit", pipe, "-o", tmp_path / "out.csv"]
    with subprocess.Popen(command, stderr=terminal, env={**os.environ, "TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        with pipe.open("w") as edges:  # held open, so that the stage lasts until it is drawn
            while b"Reading slow.txt" not in shown and select.select([screen], [], [], 10)[0]:
                shown += os.read(screen, 4096)
            edges.write(edges_file.read_text())
        with suppress(OSError):  # raised once the process has closed the terminal
            while chunk := os.read(screen, 4096):
                shown += chunk
    os.close(screen)
    assert process.returncode == 0
    assert b"Reading slow.txt" in shown
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l")
    assert b"Verdict" in shown


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_one_line_and_no_file(installed_command, tmp_path, stop):
    os.mkfifo(pipe := tmp_path / "edges")
    process = subprocess.Popen(
        [installed_command, "fit", pipe, "-o", tmp_path / "out.csv"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # background jobs inherit it ignored
    )
    with pipe.open("w"):  # returns once the command is reading
        process.send_signal(stop)
    assert process.communicate(timeout=30)[1] == "Interrupted.\n"
    assert process.returncode == 130
    assert list(tmp_path.iterdir()) == [pipe]


def test_a_reader_that_stops_early_gets_no_traceback(installed_command, edges_file):
    with subprocess.Popen(
        [installed_command, "fit", edges_file], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as run:
        run.stdout.close()
        assert run.stderr.read() == b""


@pytest.mark.parametrize("arguments", ["- -o edges.txt < edges.txt", "edges.txt --report /dev/stdout >> log.txt"])
def test_a_redirected_file_is_not_replaced(installed_command, edges_file, tmp_path, arguments):
    (tmp_path / "log.txt").write_text("kept")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    run = subprocess.run(f'"{installed_command}" fit {arguments}', shell=True, cwd=tmp_path, stderr=subprocess.PIPE)
    assert b"would replace" in run.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_graphml_that_loses_its_last_bytes_is_not_kept(installed_command, rgg, edges_file, tmp_path):
    rgg("fit", edges_file, "--save", "fit.rgg", "--dimension", 2)
    rgg("query", "graph", "fit.rgg", "-o", "whole.graphml")
    room = (tmp_path / "whole.graphml").stat().st_size - 5
    run = subprocess.run(
        [installed_command, "query", "graph", "fit.rgg", "-o", "cut.graphml"],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert run.returncode == 1
    assert "cut.graphml" in run.stderr
    assert not (tmp_path / "cut.graphml").exists()


def test_a_star_is_not_expanded_to_file_names_on_windows(edges_file, monkeypatch):
    monkeypatch.chdir(edges_file.parent)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(sys, "argv", ["rgg-graph", "fit", "edges.txt", "--source", "*", "--target", "2"])
    with pytest.raises(click.ClickException, match=r"No column '\*'"):
        main.main(standalone_mode=False)
