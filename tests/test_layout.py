"""Imports run down the layers, and an install holds every file."""

import ast
import graphlib
import re
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
SETUPTOOLS = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
LAYERS = [
    {"core"},
    {"queries"},
    {"methods"},
    {"anchors"},
    {"adapters", "manifold"},
    {"fitting"},
    {"facade", "many", "result", "reporting", "simulation"},
    {"cli"},
]


def installed_name(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts if parts[0] == "rgg_graph" else ("rgg_graph", *parts)).removesuffix(".__init__")


FILES = [
    path
    for folder in SETUPTOOLS["package-dir"].values()
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts and not path.name.startswith(".")
]
MODULES = {installed_name(path): path for path in FILES if path.suffix == ".py"}


def imports(module):
    """Return every module that one imports, inside functions and for type checking too."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else node.module for name in names}
    return found


def layer(module):
    """The package itself offers the public names, so it stands above all."""
    if module == "rgg_graph":
        return len(LAYERS)
    return next(level for level, parts in enumerate(LAYERS) if module.split(".")[1] in parts)


IMPORTS = {module: imports(module) & set(MODULES) for module in MODULES}


def test_no_import_runs_up_the_layers():
    assert "rgg_graph.adapters.dispatch" in IMPORTS["rgg_graph.facade"]
    assert [(module, used) for module in IMPORTS for used in IMPORTS[module] if layer(used) > layer(module)] == []


def test_imports_have_no_cycle():
    assert set(graphlib.TopologicalSorter(IMPORTS).static_order()) == set(MODULES)


def test_graph_searches_are_left_to_igraph():
    other_search = re.compile(r"csgraph|(import|from) networkx\b")
    assert [module for module, path in MODULES.items() if other_search.search(path.read_text("utf-8"))] == []


def test_neighbour_queries_are_left_to_igraph():
    asking = [module for module in MODULES if module.startswith(("rgg_graph.queries", "rgg_graph.result"))]
    assert "rgg_graph.queries.latent_graph" in asking
    own_search = re.compile(r"kd_?tree|ball_?tree|scipy\.spatial|import spatial|numba|@kernel", re.IGNORECASE)
    assert [module for module in asking if own_search.search(MODULES[module].read_text("utf-8"))] == []


def test_an_install_holds_every_package_and_data_file():
    packages = {installed_name(path.with_name("__init__.py")) for path in MODULES.values()}
    assert packages == set(SETUPTOOLS["packages"])
    patterns = SETUPTOOLS["package-data"]["*"]
    assert [path for path in FILES if path.suffix != ".py" and not any(map(path.match, patterns))] == []
