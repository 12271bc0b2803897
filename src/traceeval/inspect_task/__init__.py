"""The Inspect task `traceeval/call_graphs`. Inspect finds it through this package's entry point."""

from traceeval.common.installing import how_to_add_extra
from traceeval.errors import UnavailableError

try:
    import inspect_ai  # noqa: F401
except ImportError:
    raise UnavailableError(f"This needs Inspect; {how_to_add_extra('inspect')}.") from None

from traceeval.inspect_task.task import call_graphs

__all__ = ["call_graphs"]
