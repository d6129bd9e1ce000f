"""What the coordinates of a plot lose of a fitted space."""

from rgg_graph.core.report import Finding

PLOTTED_AXES = 2


def dropped_axes_in_words(finding: Finding) -> str | None:
    """Return the warning for someone who did not choose how many coordinates; None if they hold the space."""
    own = finding.dimension
    # Distances along paths have no axes to lose.
    needed = {"flat": own, "sphere": own + 1, "curved": own + 1, "torus": 2 * own}.get(finding.shape, 0)
    if needed <= PLOTTED_AXES:
        return None
    return (
        f"The fit (dimension {own}, {finding.shape}) needs at least {needed} axes, so in {PLOTTED_AXES} coordinates "
        "far nodes can look near. Keep more with --dimensions (dimensions=), or all with result.embedding(). "
        f"To draw without this warning, ask for {PLOTTED_AXES}."
    )
