"""A story laid out in columns of characters."""

from collections.abc import Iterator

from rich.cells import cell_len

from priorwise.report.story import Column, Grid, Room, Story
from priorwise.report.text import inert, shortened, wrapped

ROOM = Room(whole=50, ends=6)
_GUTTER = "  "
_WIDEST_PROSE = 100
_NARROWEST_LABEL = 14
_BOLD, _DIM = "1", "2"

Line = tuple[str, str]


def lay_out(story: Story, width: int = 80, styled: bool = False) -> str:
    """The story in lines of at most ``width`` cells; if ``styled``, with bold and dim text."""
    prose = min(width, _WIDEST_PROSE)
    blocks = [
        _paragraph(story.headline, prose, _BOLD),
        *(_paragraph(advice, prose) for advice in story.advice),
        *(block for grid in story.grids for block in _grid(grid, width, prose)),
        list(_definitions(story.answers, prose)),
        list(_definitions(story.basis, prose)),
    ]
    return "\n".join(
        "".join(f"\x1b[{s}m{text}\x1b[0m\n" if styled and s else f"{text}\n" for text, s in block)
        for block in blocks
        if block
    )


def _paragraph(text: str, width: int, style: str = "") -> list[Line]:
    return [(line, style) for line in wrapped(inert(text), width)] if text else []


def _definitions(basis: dict[str, str], width: int) -> Iterator[Line]:
    indent = max(map(len, basis), default=0) + 2
    for term, text in basis.items():
        for position, line in enumerate(wrapped(inert(text), width - indent)):
            yield ("" if position else f"{term}:").ljust(indent) + line, ""


def _grid(grid: Grid, width: int, prose: int) -> Iterator[list[Line]]:
    """A grid that is too wide goes on below, in panels that each repeat its keys."""
    columns = _squeezed([*grid.keys, *grid.columns], width)
    keys, columns = columns[: len(grid.keys)], columns[len(grid.keys) :]
    title = _paragraph(grid.title, prose, _BOLD)
    for panel in _panels(keys, columns, width):
        yield title + _rows(panel, grid.hidden)
        title = []
    yield _paragraph(grid.legend, prose, _DIM)


def _total_width(columns: list[Column]) -> int:
    return sum(column.width + len(_GUTTER) for column in columns) - len(_GUTTER)


def _squeezed(columns: list[Column], width: int) -> list[Column]:
    """Shorten labels if that makes the table fit, and otherwise to a third of a line."""
    for longest in range(max(column.width for column in columns), _NARROWEST_LABEL - 1, -1):
        squeezed = [_cut(column, longest) for column in columns]
        if _total_width(squeezed) <= width:
            return squeezed
    labels = sum(column.is_text and column.width > _NARROWEST_LABEL for column in columns)
    longest = max(width // (2 * labels + 1), _NARROWEST_LABEL)
    return [_cut(column, longest) for column in columns]


def _cut(column: Column, width: int) -> Column:
    """Names and labels are shortened, but never numbers, nor labels that would look alike."""
    cells = [shortened(cell, width) for cell in column.cells] if column.is_text else column.cells
    is_clear = len(set(cells)) == len(set(column.cells))
    return Column(
        shortened(column.name, width), cells if is_clear else column.cells, column.is_text
    )


def _panels(keys: list[Column], columns: list[Column], width: int) -> list[list[Column]]:
    """The fewest panels that fit, as even in width as they can be."""

    def filled(room: int) -> list[list[Column]]:
        panels = [[*keys, columns[0]]]
        for column in columns[1:]:
            if _total_width([*panels[-1], column]) > room:
                panels.append(list(keys))
            panels[-1].append(column)
        return panels

    panels = filled(width)
    if len(panels) == 1:
        return panels
    return next(even for room in range(width + 1) if len(even := filled(room)) == len(panels))


def _rows(columns: list[Column], hidden: int) -> list[Line]:
    widths = [column.width for column in columns]

    def line(cells: list[str]) -> str:
        padded = (
            cell + padding if column.is_text else padding + cell
            for cell, column, width in zip(cells, columns, widths, strict=True)
            for padding in [" " * (width - cell_len(cell))]
        )
        return _GUTTER.join(padded).rstrip()

    body = [(line(list(cells)), "") for cells in zip(*(c.cells for c in columns), strict=True)]
    if hidden:
        body.insert(len(body) // 2, (f"… {hidden:,} more rows", _DIM))
    rule = line(["-" * width for width in widths])
    return [(line([column.name for column in columns]), _BOLD), (rule, _DIM), *body]
