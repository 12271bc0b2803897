"""Makes pandas tables. pandas is an extra, so it is imported only when one is asked for."""

from collections.abc import Iterable, Mapping
from importlib import import_module
from typing import Any

from traceeval.common.installing import how_to_add_extra
from traceeval.errors import UnavailableError


def data_frame(rows: Iterable[Mapping[str, Any]], columns: Iterable[str] | None = None) -> Any:
    """Makes a `DataFrame` of some rows. Without pandas, it raises an error that says how to add it."""
    try:
        pandas = import_module("pandas")
    except ImportError:
        raise UnavailableError(f"This needs pandas; {how_to_add_extra('pandas')}.") from None
    return pandas.DataFrame(rows, columns=columns)
