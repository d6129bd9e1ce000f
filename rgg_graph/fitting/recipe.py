"""The user's choices, checked, and the method that they name."""

from __future__ import annotations

from dataclasses import replace
from numbers import Integral, Real
from typing import Any, NamedTuple

from rgg_graph.core.arrays import Link
from rgg_graph.core.errors import InputError
from rgg_graph.core.links import LinkCurve, as_link, without_code
from rgg_graph.core.report import Choices, Report
from rgg_graph.methods.components import Method
from rgg_graph.methods.geometry import Options
from rgg_graph.methods.likelihood.method import fit_likelihood, fit_many

HIGHEST_DIMENSION = 10


class Recipe(NamedTuple):
    """How to fit a graph. `link` is the user's own function where `choices` can only hold a table of it."""

    name: str
    choices: Choices
    link: Link | None

    @classmethod
    def checked(
        cls,
        method: Any,
        link: Link | str | None,
        sparsity: Any,
        dimension: Any,
        seed: Any,
        require_geometry: bool,
        weighted: bool,
        directed: Any,
        two_sided: Any,
    ) -> Recipe:
        """Return the recipe for the arguments of `reconstruct`, or raise `InputError`."""
        if sparsity is not None and link is None:
            raise InputError("sparsity is a factor on a link. Give the link too, or leave both out.")
        if sparsity is not None and not (isinstance(sparsity, Real) and 0 < float(sparsity) <= 1):
            raise InputError(f"sparsity must be above 0 and at most 1, not {sparsity!r}.")
        if dimension is not None and not (isinstance(dimension, Integral) and 1 <= int(dimension) <= HIGHEST_DIMENSION):
            raise InputError(f"dimension must be a whole number from 1 to {HIGHEST_DIMENSION}, not {dimension!r}.")
        if not (isinstance(seed, Integral) and int(seed) >= 0):
            raise InputError(f"seed must be a whole number, 0 or more, not {seed!r}.")
        if two_sided not in (None, True, False):
            raise InputError(f"two_sided must be True, False or None, not {two_sided!r}.")
        if directed not in (True, False):
            raise InputError(f"directed must be True or False, not {directed!r}.")
        function = None if link is None else as_link(link)
        choices = Choices(
            link=function and without_code(function),
            sparsity=None if sparsity is None else float(sparsity),
            dimension=None if dimension is None else int(dimension),
            seed=int(seed),
            require_geometry=bool(require_geometry),
            weighted=weighted,
            directed=bool(directed) and link is None,
            two_sided=None if two_sided is None else bool(two_sided),
        )
        if method == "likelihood":
            return cls(method, choices, function)
        from rgg_graph.methods.cluster_net.checks import usable_link
        from rgg_graph.methods.cluster_net.method import ClusterNet

        if method != "cluster-net" and not isinstance(method, ClusterNet):
            raise InputError(f"No method {method!r}. The methods are 'likelihood' and 'cluster-net'.")
        usable_link(Options(function, choices.sparsity))
        variants = () if method == "cluster-net" else tuple(name for name, on in vars(method).items() if on)
        return cls("cluster-net", replace(choices, variants=variants), function)

    @classmethod
    def of(cls, report: Report) -> Recipe:
        """Return the recipe of an earlier fit or, if its file does not hold that, what its report shows of it."""
        choices = report.choices or Choices(require_geometry=report.verdict != "none")
        if not report.choices and report.method == "cluster-net":  # which reports the link that it was given
            link = LinkCurve(report.link.distances, report.link.probabilities / (report.sparsity or 1))
            choices = replace(choices, link=link, sparsity=report.sparsity)
        return cls(report.method, choices, choices.link)

    def for_anchors(self, dimension: int) -> Recipe:
        if self.choices.dimension not in (None, dimension):
            raise InputError(
                f"The anchors settle the dimension, at {dimension}, not {self.choices.dimension}. "
                "Leave it out, or fit without anchors and add them with result.anchored or query --anchors."
            )
        return self._replace(choices=replace(self.choices, dimension=dimension))

    @property
    def options(self) -> Options:
        choices = self.choices
        return Options(self.link, choices.sparsity, choices.dimension, choices.seed, choices.require_geometry)

    @property
    def method(self) -> Method:
        if self.name == "likelihood":
            return Method(fit_likelihood, fit_many)
        from rgg_graph.methods.cluster_net.method import ClusterNet

        return Method(ClusterNet(**dict.fromkeys(self.choices.variants, True)).fit, None)
