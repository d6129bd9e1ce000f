"""The findings in plain sentences."""

import numpy as np

from rgg_graph.core.arrays import FloatArray
from rgg_graph.core.report import Report
from rgg_graph.manifold.density import Estimate
from rgg_graph.manifold.landmarks import Field
from rgg_graph.manifold.regions import Region

# A curvature has a clear sign at this many standard errors.
_CLEAR = 2
_EXTENTS = {1: "length", 2: "area"}
_POWERS = {1: "", 2: "²", 3: "³"}


def cannot_tell(what: str, reason: str) -> str:
    return f"The data cannot tell the {what}: {reason}."


def curvature_in_words(curvature: Field, region: Region, report: Report) -> str:
    values, errors = (column[region.nodes] for column in curvature)
    error, unit = figure(np.median(errors), 2), " per km²" if report.unit == "km" else ""
    if region.shape == "sphere":
        radius = figure(region.rigid_curvature**-0.5) + " km" * bool(unit)
        return (
            f"The fit is a sphere of radius {radius}, so the curvature is {figure(values[0])}{unit} everywhere. "
            f"Departures of about {error}{unit} would not show."
        )
    if region.shape != "curved":
        return f"The fit is flat, so the curvature is 0 everywhere. Departures of about {error}{unit} would not show."
    positive, negative = ((sign * values > _CLEAR * errors).mean() for sign in (1, -1))
    return (
        f"The curvature is {_spread(values, unit)}, with a standard error of about {error}. "
        f"It is clearly positive at {positive:.0%} of the nodes, and clearly negative at {negative:.0%}."
    )


def density_in_words(density: Field, region: Region, report: Report) -> str:
    values, errors = (column[region.nodes] for column in density)
    unit = f"km{_POWERS[region.dimension]}" if report.unit == "km" else f"unit of {_extent(region)}"
    return (
        f"The density is {_spread(values, f' nodes per {unit}')}, "
        f"with a standard error of about {np.median(errors / values):.0%}.{_caveat(report)}"
    )


def volume_in_words(volume: Estimate, region: Region, report: Report) -> str:
    whose = "The nodes" if len(report.components.sizes) == 1 else "The nodes of the largest fitted component"
    extent = f"{'an' if region.dimension == 2 else 'a'} {_extent(region)}"
    unit = f" km{_POWERS[region.dimension]}" if report.unit == "km" else ""
    return f"{whose} fill {extent} of {figure(volume.value)} ± {figure(volume.error, 2)}{unit}.{_caveat(report)}"


def _extent(region: Region) -> str:
    return _EXTENTS.get(region.dimension, "volume")


def _caveat(report: Report) -> str:
    return " No manifold is established, so this describes only the fitted map." * (report.verdict == "weak")


def _spread(values: FloatArray, unit: str) -> str:
    low, middle, high = map(figure, np.percentile(values, [5, 50, 95]))
    return f"{middle}{unit} at the median and {low} to {high} at nine nodes in ten"


def figure(value: float, digits: int = 3) -> str:
    return f"{float(f'{value:.{digits}g}'):,.12g}"
