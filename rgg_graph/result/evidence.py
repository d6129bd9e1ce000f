"""What a fit used besides which nodes are joined, in plain words."""

from rgg_graph.adapters.columns import listed
from rgg_graph.core.graph import Graph
from rgg_graph.core.report import Report

_READINGS = {
    "strengths": "{} were used as strengths: the larger, the nearer.",
    "lengths": "{} were used as lengths: the larger, the farther.",
    "uninformative": "{} say nothing about distance, and were not used.",
    "ignored": "{} were not used: {}.",
    "absent": "No weights were used.",
}
_WHY_IGNORED = {
    "likelihood": "the distances are hop counts",
    "cluster-net": "cluster-net keeps to the paper's model, which has no weights or directions",
}


def evidence_in_words(graph: Graph, report: Report) -> str:
    """Return a few sentences for the terminal, the summary and the report."""
    evidence = report.evidence
    if graph.weights is None:
        subject = "The counts of repeated edges"
    else:
        subject = "The weights" + (f" in {graph.weight_name!r:.60}" if graph.weight_name else "")
    sentences = [_READINGS[evidence.weights].format(subject, _WHY_IGNORED[report.method])]
    if evidence.repeats and (graph.weights is not None or evidence.weights == "absent"):
        sentences.append("Repeated edges were added up.")
    if graph.no_edge_count:
        why = "whose weight means no edge" + " or that would join two components" * bool(report.update)
        sentences.append(f"Rows {why}, and that still get a distance: {graph.no_edge_count:,}.")
    if evidence.directions:
        sentences.append("The directions were used, to give each node its own reach.")
    else:
        sentences.append("Directions were not used.")
    if graph.other_numbers and evidence.weights in ("absent", "uninformative") and report.method == "likelihood":
        sentences.append(
            f"The edges also have numbers in {listed(graph.other_numbers)}. To use one as the weight, name it with "
            "weight=, --weight or, for Neo4j, --weight-property."
        )
    return " ".join(sentences)
