"""Tell comments from edges whose source starts with # or %, as hashtags do."""

import warnings

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.files.cell_bytes import holds_any
from rgg_graph.adapters.files.layout import CERTAIN_COMMENT
from rgg_graph.core.errors import InputError

_MARKED = r"^\s*(?:[#%]|```)"


def without_notes(table: pa.Table) -> pa.Table:
    """Drop the rows that can only be comments."""
    return table.filter(pc.invert(pc.match_substring_regex(table[0], CERTAIN_COMMENT)))


def without_comments(table: pa.Table, comments: bool | None, comments_are_usual: bool) -> pa.Table:
    """Drop the comments that are as wide as the table. `comments_are_usual` in edge lists, but not in CSV."""
    if comments is False or not holds_any(table[0], b"#%`"):
        return table
    is_marked = pc.match_substring_regex(table[0], _MARKED)
    marked, unmarked = table.filter(is_marked), table.filter(pc.invert(is_marked))
    if comments or not len(marked):
        return unmarked
    is_prose = pc.match_substring_regex(table[0], CERTAIN_COMMENT)
    targets = (unmarked if len(unmarked) else table)[1]
    if not len(unmarked) or pc.any(pc.match_substring_regex(targets, _MARKED)).as_py():  # so ids do start like this
        return table.filter(pc.or_(pc.invert(is_prose), pc.is_in(table[0], targets.combine_chunks())))

    nodes = pc.unique(pa.chunked_array(unmarked[0].chunks + unmarked[1].chunks))
    from_node, to_node = pc.is_in(pc.utf8_ltrim(marked[0], "#% "), nodes), pc.is_in(marked[1], nodes)
    if comments_are_usual:
        if len(tags := marked[0].filter(pc.and_not(to_node, pc.or_(from_node, is_prose.filter(is_marked))))):
            warnings.warn(
                f"Took lines like {tags[0].as_py()!r:.40} for comments. If they are edges, give --no-comments.",
                stacklevel=2,
            )
        return unmarked
    if len(doubtful := marked[0].filter(pc.or_(from_node, pc.and_(to_node, is_prose.filter(is_marked))))):
        raise InputError(
            f"Cannot tell if the row that starts {doubtful[0].as_py()!r:.40} is a comment or an edge. "
            "Give --comments or --no-comments."
        )
    return table.filter(pc.invert(is_prose))
