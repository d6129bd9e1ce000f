"""What was asked of a fit, and how it came from an earlier one, as plain records and back."""

from dataclasses import fields

from rgg_graph.core.links import LinkCurve, NamedLink, as_link, without_code
from rgg_graph.core.report import Choices, Report, Update
from rgg_graph.fitting.recipe import HIGHEST_DIMENSION
from rgg_graph.methods.cluster_net.method import ClusterNet
from rgg_graph.result.saved.fields import Fields
from rgg_graph.result.saved.geometries import Record, read_curve, write_curve


def write_history(report: Report) -> Record:
    choices = report.choices
    return {
        "choices": choices and vars(choices) | {"link": choices.link and _write_link(choices.link)},
        "update": report.update and vars(report.update),
    }


def _write_link(link: NamedLink | LinkCurve) -> Record:
    return {"name": str(link)} if isinstance(link, NamedLink) else write_curve(link)


def _read_link(stored: Fields) -> NamedLink | LinkCurve:
    return without_code(as_link(stored.value("name", str))) if stored.has("name") else read_curve(stored)


def read_choices(stored: Fields) -> Choices:
    choices = Choices(
        link=_read_link(stored.record("link")) if stored.has("link") else None,
        sparsity=stored.size("sparsity") if stored.has("sparsity") else None,
        dimension=stored.value("dimension", int) if stored.has("dimension") else None,
        seed=stored.value("seed", int),
        require_geometry=stored.value("require_geometry", bool),
        weighted=stored.value("weighted", bool),
        directed=stored.value("directed", bool),
        two_sided=stored.value("two_sided", bool) if stored.has("two_sided") else None,
        variants=tuple(stored.value("variants", list)),
    )
    stored.require(choices.dimension is None or 0 < choices.dimension <= HIGHEST_DIMENSION, "dimension")
    stored.require(choices.seed >= 0, "seed")
    stored.require(set(choices.variants) <= set(vars(ClusterNet())), "variants")
    return choices


def read_update(stored: Fields) -> Update:
    counts = {each.name: stored.value(each.name, int) for each in fields(Update) if each.type is int}
    return Update(stored.value("afresh", bool), stored.value("reason", str), **counts)
