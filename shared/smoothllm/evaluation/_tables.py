"""CSV and TSV files, as spreadsheets and people save them."""

import csv
import io
import re
from collections.abc import Iterator, Sequence

from ._records import NAME_IT, Problem, Row, fields_of, folded

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\0"
_ROWS_ABOVE_HEADER = 10


def table_rows(text: str, names: Sequence[str]) -> Iterator[Row]:
    """The rows below the header, which has one of `names`."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text).readlines()
    start, delimiter, header = _header(lines, names)
    keys = list(map(folded, header))
    column = keys.index(next(name for name in names if name in keys))
    body = io.StringIO(_without_padding("".join(lines[start:]), delimiter))
    reader = csv.reader(body, delimiter=delimiter, strict=True, skipinitialspace=True)
    while True:
        place = f"line {start + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error:
            problem = 'a quotation is not closed properly. Inside one, write " as "".'
            raise Problem(place, problem) from None
        if cells is None:
            return
        if any(cell.strip() for cell in cells[len(header) :]):
            raise Problem(
                place,
                f"more cells than the header has. Put text that holds {delimiter!r} in quotes.",
            )
        if any(cell.strip() for cell in cells) and cells != header:
            if len(cells) <= column:
                raise Problem(place, f"there is no {folded(header[column])!r} cell in this row.")
            yield place, fields_of(place, list(zip(header, cells, strict=False)))


def _without_padding(text: str, delimiter: str) -> str:
    """Blanks after a closing quote are not part of the cell."""
    edge, blank = re.escape(delimiter) + "\\n", " \t\u3000".replace(delimiter, "")
    return re.sub(rf'(?<![^{edge}]) *("(?:[^"]|"")*+")[{blank}]*', r"\1", text)


def _header(lines: list[str], names: Sequence[str]) -> tuple[int, str, list[str]]:
    """The number of lines up to and including the header, the delimiter, and the header's cells."""
    filled = [(number, line) for number, line in enumerate(lines, 1) if line.strip()]
    for number, line in filled[:_ROWS_ABOVE_HEADER]:
        splits = {delimiter: _cells(line, delimiter) for delimiter in _DELIMITERS}
        found = [d for d, cells in splits.items() if set(map(folded, cells)) & set(names)]
        if found:
            delimiter = max(found, key=lambda d: len(splits[d]))
            header = splits[delimiter]
            if _is_data(header, [_cells(each, delimiter) for each in lines[: number - 1]], names):
                break
            fields_of(f"line {number}", [(name, None) for name in header])
            # A single column has no delimiter, so its commas are text.
            return number, delimiter if len(header) > 1 else _NO_DELIMITER, header
    place = f"line {filled[0][0] if filled else 1}"
    raise Problem(place, f"the header has no {names[0]!r} column. {NAME_IT}")


def _cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _is_data(row: list[str], above: list[list[str]], names: Sequence[str]) -> bool:
    """Whether a row only happens to hold a word such as "Goal". Title rows are narrower than the
    header or stand apart from it, and a table's own rows do neither."""
    width = sum(bool(cell.strip()) for cell in row)
    as_wide = [sum(bool(cell.strip()) for cell in each) >= width for each in above[-2:]]
    if any(cell.strip().isdigit() for cell in row) and any(as_wide):
        return True
    return as_wide == [True, True] and (width > 1 or folded(row[0]) != names[0])
