"""Cells that keep their type, so that a user's numbers and dates are written back as numbers and dates."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from typing import Self

CellValue = bool | int | float | date | datetime | time | timedelta

_EXACT_DIGITS = 15
_NUMBER = re.compile(r"(?P<whole>-?(?:0|[1-9][0-9]*))(?:(?P<mark>[.,])(?P<fraction>[0-9]+))?(?P<percent> ?%)?")
_ISO_DAY = re.compile(r"(?:19|20)[0-9]{2}-[0-9]{2}-[0-9]{2}")
_PERCENT_FORMAT = re.compile(r"[#0.,]+ ?%")
_THOUSANDS_DIGITS = 3


class TypedCell(str):
    """The text of a cell, with the value and the Excel number format that it stands for."""

    __slots__ = ("number_format", "value")
    value: CellValue
    number_format: str | int

    @classmethod
    def of(cls, text: str, value: CellValue, number_format: str | int = "") -> Self:
        """`number_format` is a format's code, or the number of one that Excel has built in."""
        cell = cls(text)
        cell.value, cell.number_format = value, number_format
        return cell


def workbook_cell(text: str, value: CellValue, number_format: str | int) -> TypedCell:
    """A percentage and a number with leading zeros get the text that the workbook shows."""
    if isinstance(number_format, str) and isinstance(value, int | float):
        if _PERCENT_FORMAT.fullmatch(number_format):
            text = f"{value * 100:.{_EXACT_DIGITS - 1}g}%"
        elif not number_format.strip("0") and text.isdecimal():
            text = text.zfill(len(number_format))
    return TypedCell.of(text, value, number_format)


def typed_column(cells: Sequence[object], decimal_mark: str) -> Sequence[object]:
    """A column of text as numbers, percentages or dates, if every cell is plainly one. Otherwise it stays text."""
    typed: dict[object, object] = {"": ""}
    for cell in cells:
        if cell not in typed:
            if not isinstance(cell, str) or (found := _typed(cell, decimal_mark)) is None:
                return cells
            typed[cell] = found
    return list(map(typed.__getitem__, cells))


def _typed(text: str, decimal_mark: str) -> TypedCell | None:
    if _ISO_DAY.fullmatch(text):
        try:
            return TypedCell.of(text, date.fromisoformat(text))
        except ValueError:
            return None
    if not (number := _NUMBER.fullmatch(text)) or len(text) > _EXACT_DIGITS:
        return None
    fraction = number["fraction"] or ""
    if len(fraction) == _THOUSANDS_DIGITS and number["mark"] != decimal_mark:
        # It may be a separator of thousands.
        return None
    value, shown = float(f"{number['whole']}.{fraction}"), f"0.{'0' * len(fraction)}".rstrip(".")
    return TypedCell.of(text, value / 100, f"{shown}%") if number["percent"] else TypedCell.of(text, value, shown)
