"""Point out ids that look mistyped or damaged. They may be meant, so they are never changed."""

import warnings

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.columns import listed
from rgg_graph.core.errors import InputError

# Among ids that are numbers, up to this share of others stand out.
_STRAY_SHARE = 0.05


def check_ids(nodes: pa.Array, sources: pa.ChunkedArray, targets: pa.ChunkedArray) -> None:
    """Warn about doubtful ids among all `nodes`, given also the two columns that hold them."""
    is_number = pc.ascii_is_decimal(nodes)
    if not is_number.false_count:
        return
    others = nodes.filter(pc.invert(is_number))
    pointed = (pc.all(pc.ends_with(column, ".0")).as_py() for column in (sources, targets))
    if is_number.true_count and pc.all(pc.ends_with(others, ".0")).as_py() and any(pointed):
        # Left alone, the two columns would share no node.
        raise InputError(
            f"One column has ids like '{others[0]}' and the other like '{nodes.filter(is_number)[0]}'. "
            "Write both as integers, or give --verbatim if they are different nodes."
        )
    if doubt := _rounded(others) or _strays(others, len(nodes)) or _look_alikes(others):
        warnings.warn(doubt, stacklevel=2)


def _rounded(ids: pa.Array) -> str | None:
    with_exponent = ids.filter(pc.match_substring_regex(ids, r"^\d(?:[.,]\d+)?[eE]\+\d+$"))
    if not len(with_exponent):
        return None
    return f"Ids such as '{with_exponent[0]}' look like numbers that a spreadsheet rounded, which can merge nodes."


def _strays(others: pa.Array, node_count: int) -> str | None:
    if len(others) > _STRAY_SHARE * node_count:
        return None
    return f"All ids are whole numbers but these, each taken for a node: {listed(others[:6].to_pylist(), 5)}."


def _look_alikes(ids: pa.Array) -> str | None:
    twins = look_alikes(ids)
    return f"Some ids differ only in how they are typed, and are separate nodes: {listed(twins)}." if twins else None


def look_alikes(ids: pa.Array) -> list[str]:
    """Return some of the distinct `ids` that differ only in letter case, a final point or the width of letters."""
    folded = pc.ascii_rtrim(ids, ".")
    if pc.all(pc.string_is_ascii(ids)).as_py():
        folded = pc.ascii_lower(folded)
    else:
        folded = pc.utf8_lower(pc.utf8_normalize(folded, "NFKD"))
    if folded.equals(ids) or len(pc.unique(folded)) == len(ids):
        return []
    counts = pc.value_counts(folded)
    shared = counts.field("values").filter(pc.greater(counts.field("counts"), 1))[0]
    return ids.filter(pc.equal(folded, shared)).to_pylist()
