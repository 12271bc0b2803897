"""Reads a date that a user gives."""

from datetime import date

from traceeval.errors import InputError


def as_date(given: date | str, what: str) -> date:
    """The day of a date, a `datetime` or a text such as `2025-01-31`. `what` names it in the error."""
    if isinstance(given, date):
        return date(given.year, given.month, given.day)
    try:
        return date.fromisoformat(str(given).strip())
    except ValueError:
        raise InputError(f"{what} is {given!r}; write a date as year, month and day: 2025-01-31.") from None
