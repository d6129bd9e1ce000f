"""What NetworkX and igraph write as lines of text, where that is not a plain table."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.adapters.files.parsing import trimmed_lines
from rgg_graph.core.errors import InputError

# NetworkX quotes nothing: not the tuples that name a grid's nodes, nor the dict of an edge's attributes.
_TUPLE = r"\([^()\n]*, [^()\n]*\)|\(\([^\n]*?\)\)"
_DICT = r"\{(?:['\d].*)?\}"
_NOTES = r"(?:\s*#(?:.*[^}\s])?[ \t]*\n)*+\s*"
_FIRST_EDGE = re.compile(
    rf"{_NOTES}(?:(?:{_TUPLE})([ \t,;|])(?:{_TUPLE})(?:\1.*|$)"
    rf"|[^\"\n\t{{]+?(?:\t[^\n\t]+(?=\t))?([ \t,;|]) ?{_DICT}[ \t]*$)",
    re.MULTILINE,
)
_HEAD_BYTES = 1 << 16
# One or two comments that name a node may be chance.
_FEW_HEADINGS = 2


def refuse_adjacency_lists(contents: bytes, options: ReadOptions) -> None:
    """Their lines can look like edges, and would give another graph."""
    head = contents[:_HEAD_BYTES]
    if re.match(rb"#.*\n# GMT \w{3} \w{3} ", head):
        raise InputError("This is a NetworkX adjacency list, not a list of edges. Save it with write_edgelist.")
    if options.comments is None and re.match(rb"# \S+\r?\n", head):
        blocks = re.findall(rb"(?m)^# (\S+)\r?\n((?:[^\s#]+(?: \S+)?\r?\n)+)", head)
        starts = [(node, set(re.findall(rb"(?m)^\S+", lines))) for node, lines in blocks]
        nodes, neighbours = {node for node, _ in starts}, set().union(*(found for _, found in starts))
        if len(nodes & neighbours) > _FEW_HEADINGS and not all(node in found for node, found in starts):
            raise InputError("This is an LGL file, which lists neighbours under each node. Save it as NCOL or GraphML.")


def dict_or_tuple_rows(contents: bytes, options: ReadOptions, first_line: int = 1) -> pa.Table | None:
    """Split lines of two nodes and their data, if the nodes are tuples or the data a dict. Otherwise return None."""
    first = _FIRST_EDGE.match(contents[:_HEAD_BYTES].decode(errors="replace").replace("\r", "\n"))
    if not first or options.header or options.separator not in (None, first[1] or first[2]):
        return None
    separator = first[1] or first[2]
    between = r"[ \t]+" if separator == " " else f"[{separator}] ?"
    node, data = rf"{_TUPLE}|[^\t{separator}]+", ".*" if first[1] else rf"{_DICT}(?:\s+#.*)?"
    contents.decode()  # fails with the error that asks for an encoding
    lines = trimmed_lines(contents)
    parts = pc.extract_regex(lines, rf"^(?P<source>{node}){between}(?P<target>{node})(?:{between}(?P<data>{data}))?$")
    is_comment = pc.match_substring_regex(lines, "^(?:#|```)" if options.comments else r"^(?:#|```)(?:.*[^}])?$")
    is_edge = pc.and_not(
        pc.not_equal(pc.ascii_ltrim(lines, ",;|"), ""), pc.and_(is_comment, options.comments is not False)
    )
    if (wrong := pc.index(pc.and_(is_edge, parts.is_null()), True).as_py()) >= 0:
        if options.source:  # a table of more columns, one of which holds dicts
            return None
        raise InputError(
            f"Line {first_line + wrong} is not two nodes and their data: {lines[wrong].as_py()!r:.80}. If ids hold "
            f"{separator!r}, which also separates the columns, save the edges with tabs between the columns."
        )
    columns = [column.cast(pa.string()) for column in parts.filter(is_edge).flatten()]
    return pa.table(columns, ["column_1", "column_2", "column_3"])
