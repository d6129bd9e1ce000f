"""Work out from its first lines how a text file is laid out: the separator, the width, and where the table starts."""

import csv
import re
import warnings
from collections import Counter
from dataclasses import dataclass

from rgg_graph.adapters.columns import are_paired, column_position, plain, standard_ends
from rgg_graph.adapters.files.edge_file import ReadOptions
from rgg_graph.core.errors import InputError

WHITESPACE = " "
COMMENT_MARKS = ("#", "%")
# Unlike "#tag", this cannot be the start of an id.
CERTAIN_COMMENT = r"^\s*(?:[#%]+(?:\s|$)|```)"

# Where several fit equally well, the rarest in ordinary text is the likeliest.
_SEPARATORS = ("\t", ";", "|", ",", WHITESPACE)
_HEAD_BYTES = 1 << 20
_SAMPLE_LINES = 200
_LONGEST_TITLE = 30
_OTHER_SEPARATOR = re.compile(r"[\t;|,]")
# Two cells, joined by a tab, that are really two ids and their data with spaces between some of them.
_SPACED_EDGE = re.compile(r"(?:\d+ +\d+|\S+ +\S+ +[-\d].*)\t[-+.\deE ]*|\d+\t\d+ +[-.\d]+|\S+ +\S+ +\{.*")


@dataclass(frozen=True)
class Layout:
    """How to parse a text file.

    Attributes:
        separator: The character between cells, or WHITESPACE for any run of spaces and tabs.
        quoted: Whether double quotes enclose cells, rather than being text.
        padded: Whether a space follows each separator.
        width: The number of cells in the table's first row.
        start: The offset in bytes of that row.
        first_line: Its line number, from 1.
        preamble: The lines above it.
    """

    separator: str
    quoted: bool
    padded: bool
    width: int
    start: int
    first_line: int
    preamble: list[str]


def cells(line: str, separator: str) -> list[str]:
    """Return the trimmed cells of one line."""
    if separator == WHITESPACE and '"' not in line:
        return [cell.decode().strip() for cell in line.encode().split()]  # as Arrow does, keep no-break spaces
    row = next(csv.reader([line.strip(" \r\n")[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
    return [cell.strip() for cell in row] or [""]


def find_layout(contents: bytes, options: ReadOptions) -> Layout:
    """Return the layout of UTF-8 text."""
    raw_lines = contents[:_HEAD_BYTES].splitlines(keepends=True)
    if len(contents) > _HEAD_BYTES:
        raw_lines.pop()
    if raw_lines and raw_lines[0].count(0) > 1:  # UTF-16 without its mark, or no text at all
        raise UnicodeError
    lines: list[str] = []
    sample: dict[int, str] = {}
    for number, line in enumerate(map(bytes.decode, raw_lines)):
        lines.append(line)
        if re.search(r'[^\s,;|"]', line) and not _is_note(line, options):
            sample[number] = line
        if len(sample) == _SAMPLE_LINES:
            break
    if not sample:
        raise InputError(
            "The file holds no edges" + (" in its first megabyte." if len(contents) > _HEAD_BYTES else ".")
        )
    separator = options.separator or max(_SEPARATORS, key=lambda each: _fitness(list(sample.values()), each, options))
    rows = {number: cells(line, separator) for number, line in sample.items()}
    first = _first_row(rows, options)
    if titles := [line.strip() for number, line in sample.items() if number < first and line[0] not in COMMENT_MARKS]:
        warnings.warn(f"Skipped the text above line {first + 1}, which starts {titles[0]!r:.60}.", stacklevel=2)
    body = [line for number, line in sample.items() if number >= first]
    return Layout(
        separator=separator,
        quoted=_uses_quotes(body, separator),
        padded=separator != WHITESPACE and all(separator + " " in line for line in body[1:]),
        width=len(rows[first]),
        start=sum(map(len, raw_lines[:first])),
        first_line=first + 1,
        preamble=lines[:first],
    )


def _is_note(line: str, options: ReadOptions) -> bool:
    if re.fullmatch(r'"?sep=.?"?\s*', line):  # Excel's hint
        return True
    if options.comments is None:
        return re.match(CERTAIN_COMMENT, line) is not None
    return options.comments and line.lstrip().startswith(COMMENT_MARKS)


def names_the_ends(row: list[str], options: ReadOptions) -> bool:
    """Return whether a row is beyond doubt the header."""
    if options.is_header:
        return options.is_header(row)
    chosen = [name for name in (options.source, options.target) if name and not name.isdecimal()]
    if chosen and all(column_position(list(dict.fromkeys(row)), name) is not None for name in chosen):
        return True
    return standard_ends(row) is not None or {"from", "to"} <= set(map(plain, row))


def _fitness(lines: list[str], separator: str, options: ReadOptions) -> tuple[bool, bool, bool]:
    rows = [row for line in lines if len(row := cells(line, separator)) > 1]
    # Spaces do not separate the names in a header that has another separator, as in "From Stop,To Stop".
    headers = (line for line in lines[:_LONGEST_TITLE] if separator != WHITESPACE or not _OTHER_SEPARATOR.search(line))
    has_header = any(names_the_ends(cells(line, separator), options) for line in headers)
    splits = 2 * len(rows) > len(lines)
    clean = 2 * sum(not _is_split_wrongly(row) for row in rows) > len(rows)
    return splits, has_header, splits and clean


def _is_split_wrongly(row: list[str]) -> bool:
    return bool(_OTHER_SEPARATOR.search(row[0] + row[1]) or _SPACED_EDGE.fullmatch(f"{row[0]}\t{row[1]}"))


def _first_row(rows: dict[int, list[str]], options: ReadOptions) -> int:
    """Return the number of the line with the header, or else with the first edge."""
    top = list(rows.items())[:_LONGEST_TITLE]
    usual = Counter(map(len, rows.values())).most_common(1)[0][0]
    if options.header is not False:
        for number, row in top:
            if names_the_ends(row, options) and len(row) >= min(usual, len(top[0][1])):
                return number
    for number, row in top:
        if not _is_title(row, list(rows.values()), usual, options):
            return number
    raise InputError(
        f"Expected two columns of node ids, but line {top[0][0] + 1} has only {' '.join(top[0][1]).strip()!r:.60}. "
        "If they are there, give the character between them with --separator."
    )


def _is_title(row: list[str], rows: list[list[str]], usual_width: int, options: ReadOptions) -> bool:
    """Tell text above the table from a faulty first edge, which is an error, and from a header."""
    filled = list(filter(None, row))
    has_ids = all(map(str.isdecimal, filled)) or any(sum(cell in other for other in rows) > 1 for cell in filled)
    if len(filled) < 2:  # a spreadsheet pads a title with separators
        return len(row) < max(usual_width, 2) or not has_ids
    if len(row) == usual_width:
        return False
    is_remark = row[0].startswith(COMMENT_MARKS) and options.comments is None
    return is_remark or (len(" ".join(row).split()) > 2 and not has_ids and not are_paired(*row[:2]))


def _uses_quotes(lines: list[str], separator: str) -> bool:
    if separator == WHITESPACE:
        return any(re.match(r'\s*(?:\S+ +)?"', line) for line in lines)
    # Tab-separated files often hold quotes as plain text, as in: "Weird Al" Yankovic.
    return separator != "\t" or not any(re.search(r'(?:^|\t)"[^"\t]*"[^"\t\r\n]', line) for line in lines)
