"""What each row of a table file claims."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from flint import fmpq

from symriem.errors import InputError
from symriem.families import as_family, identify
from symriem.limits import MAX_SIZE, check_choice, check_integer, describe
from symriem.reports.check_numbers import NumberReader, Printed
from symriem.reports.table_cells import Cell, Grid, check_quantity, is_quantity, parameter_text
from symriem.reports.table_formats import CONVENTION, FORMAT_VERSION, Row
from symriem.reports.table_reading import Record, check_format, column_name
from symriem.spaces import as_space

_SPREADSHEET_ERROR = fmpq(1, 10**14)
_MIN_LABEL_DIGITS = 6


class Claim(NamedTuple):
    """The cell's true value is within `radius` of `value`, or else rounds to it."""

    place: str
    cell: Cell
    value: Printed
    radius: fmpq | None


class Unreadable(NamedTuple):
    """A row that makes no clear claim."""

    place: str
    reason: str


@dataclass(frozen=True)
class Hints:
    """What the user says about a file, which counts for more than the file's own columns."""

    space: Any
    quantity: str | None
    column: str | None
    grid: str | None

    def __post_init__(self) -> None:
        if self.space is not None:
            self.label(None)
        if self.quantity is not None:
            check_quantity(self.quantity)
        if self.grid is not None:
            check_choice("grid", self.grid, ("sigma", "t"))

    def label(self, n: int | None) -> tuple[str, int]:
        """The text and n of the space that the user names for a row with this n."""
        if isinstance(self.space, str) or callable(self.space):
            family = as_family(self.space)
            return ("", 0) if n is None else identify(family(n))
        label = identify(as_space(self.space))
        if n not in (None, label[1]):
            raise InputError(f"n is {n}, but the space given has n = {label[1]}")
        return label


def read_claims(records: list[Record], hints: Hints) -> Iterator[Claim | Unreadable]:
    """The claims of each record. A fault of the whole file raises an InputError."""
    layouts = dict.fromkeys(tuple(record.fields) for record in records if not record.fault)
    value_columns = {layout: _value_columns(layout, hints) for layout in layouts}
    numeric = {"n", "sigma", "t", "radius"}.union(*value_columns.values())
    numbers = NumberReader(
        text for record in records for name, text in record.fields.items() if name in numeric
    )
    for record in records:
        check_format(record.fields)
        if record.fault:
            yield Unreadable(record.place, record.fault)
            continue
        for column in value_columns[tuple(record.fields)]:
            try:
                yield _claim(record, column, hints, numbers)
            except InputError as error:
                yield Unreadable(record.place, str(error))


def _value_columns(names: tuple[str, ...], hints: Hints) -> list[str]:
    if "space" not in names and hints.space is None:
        raise InputError("the table does not name its space: give it, as in --space spd")
    if hints.column is not None:
        return [check_choice("column", column_name(str(hints.column)), names)]
    if "value" in names:
        return ["value"]
    if hints.quantity in names:
        return [hints.quantity]
    others = [name for name in names if name and name not in Row._fields]
    named = [name for name in others if is_quantity(name)]
    if named and hints.quantity is None:
        return named
    if len(others) == 1 and not named and "format" not in names:
        return others
    raise InputError(
        f"no column is named {hints.quantity or 'value'}: say with --column which of "
        f"{describe(list(names))} holds the values"
    )


def _claim(record: Record, column: str, hints: Hints, numbers: NumberReader) -> Claim:
    fields = record.fields
    if (
        "format" in fields
        and not 1 <= numbers.read("format", fields["format"]).value <= FORMAT_VERSION
    ):
        raise InputError(f"there is no format {describe(fields['format'])}")
    if "format" in fields and fields.get("convention", CONVENTION).lower() != CONVENTION:
        raise InputError(f"the convention is {describe(fields['convention'])}, not {CONVENTION}")
    size = numbers.read("n", fields.get("n", "")).value
    n = check_integer("n", int(size.p) if size.q == 1 else fields["n"], 1, MAX_SIZE)
    label = (fields["space"], n) if hints.space is None else hints.label(n)
    stated = column if is_quantity(column) else fields.get("quantity", "log_partition")
    quantity = check_quantity(hints.quantity or column_name(stated))
    cell = _locate(Cell(*label, "", quantity), fields, hints, numbers)
    value = numbers.read(column, fields[column])
    radius = numbers.read("radius", fields["radius"]).value if "radius" in fields else None
    if radius is not None and radius < 0:
        raise InputError("the radius is negative")
    return Claim(record.place, cell, value, radius)


def _locate(cell: Cell, fields: dict[str, str], hints: Hints, numbers: NumberReader) -> Cell:
    """Give a cell its exact parameter, with which the row's σ and t must agree."""
    grids: list[Grid] = [grid for grid in ("sigma", "t") if fields.get(grid)]
    if fields.get("parameter") and "format" in fields and hints.grid is None:
        cell = cell._replace(parameter=fields["parameter"].lower())
        variance = cell.variance()
        for grid in grids:
            square = variance if grid == "sigma" else (cell.size * variance) ** 2
            if not _is_root(numbers.read(grid, fields[grid]), square):
                raise InputError(f"{grid} is {describe(fields[grid])}, but {cell.parameter}")
        return cell
    cells = [
        cell._replace(parameter=_parameter(grid, fields[grid], numbers))
        for grid in grids
        if hints.grid in (None, grid)
    ]
    if not cells:
        raise InputError(f"no {hints.grid or ('sigma' if 'sigma' in fields else 't')}")
    if len({each.variance() for each in cells}) > 1:
        raise InputError("t is not exactly N·sigma²: say which is exact with --grid sigma or t")
    return cells[0]


def _parameter(grid: Grid, text: str, numbers: NumberReader) -> str:
    if re.fullmatch(r"[0-9]+/[0-9]+|sqrt\([0-9/]+\)", text):
        return f"{grid}={text}"
    number = numbers.read(grid, text).value
    return parameter_text(grid, number if number > 0 else text)


def _is_root(label: Printed, square: fmpq) -> bool:
    """Whether a label is the root of `square`, perhaps as a spreadsheet has rounded it."""
    error = label.value * _SPREADSHEET_ERROR
    if label.digits >= _MIN_LABEL_DIGITS:
        error = max(error, label.half_unit)
    return bool(
        label.value > 0 and (label.value - error) ** 2 <= square <= (label.value + error) ** 2
    )
