"""The examples in the README and the docs run as they are written, page by page and in order.

Each page starts in a folder with `edges.csv`, which stands for the reader's own graph. Left out are commands that
install or benchmark, and whatever needs a database, which the Neo4j tests cover.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

from rgg_graph.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(set(ROOT.glob("docs/*.md")) - {ROOT / "docs" / "neo4j.md"})]
LEFT_OUT = re.compile(
    r"^(make|git|cd|source|export|docker|\.ci/run|\.)(\s|$)|\bpip\b|-m (benchmarks|venv)|rgg-graph neo4j"
)


def examples(page):
    """Return each Python block, and each command of the shell blocks."""
    found = []
    for language, code in re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE):
        if language == "python" and "GraphDatabase" not in code and "Neo4jGraph(" not in code:
            found.append(("python", code))
        elif language in ("sh", "bash", "shell"):
            lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in code.replace("\\\n", " ").splitlines())
            found += [("sh", line.replace(".venv/bin/", "")) for line in lines if line and not LEFT_OUT.search(line)]
    return found


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_run(page, rgg, plane_edges, monkeypatch):
    Path("edges.csv").write_text("source,target\n" + "".join(f"{source},{target}\n" for source, target in plane_edges))
    Path("examples").symlink_to(ROOT / "examples")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    names = {}
    for language, code in examples(page):
        if language == "python":
            exec(compile(code, str(page), "exec"), names)
        elif re.fullmatch(r"rgg-graph [^|<>&;$*]*", code):  # in this process, which is much faster
            run = rgg(*shlex.split(code)[1:])
            assert run.exit_code == 0, f"{code}\n{run.stderr}"
        else:
            subprocess.run(["bash", "-o", "pipefail", "-ec", code], check=True)
    pyplot.close("all")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "docs" / "neo4j.md"], ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("command", ["fit", "demo"])
def test_every_option_is_documented(command):
    pages = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("command-line.md", "files.md"))
    options = [name for option in main.get_command(None, command).params for name in option.opts if name[:2] == "--"]
    assert [name for name in options if not re.search(rf"{name}\b", pages)] == []
