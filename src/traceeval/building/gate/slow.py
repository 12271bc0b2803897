"""Lists the programs that timed out, so that a manifest gives the same corpus on a machine of any speed."""

from collections.abc import Iterable

from traceeval.building.gate import reasons
from traceeval.building.gate.gate import Rejection
from traceeval.sandbox import Outcome

TOO_SLOW = Rejection(reasons.OF_OUTCOME[Outcome.TIMEOUT], "The manifest lists it as slow.", timed_out=True)


class SlowPrograms:
    """The keys of the programs that are turned away without a run, and of those that have timed out since."""

    def __init__(self, listed: Iterable[str] = ()) -> None:
        self.listed = frozenset(listed)
        self.met: set[str] = set()

    def noted(self, key: str) -> Rejection:
        """Notes that a program was too slow, and gives the verdict that is the same whether it ran or not."""
        self.met.add(key)
        return TOO_SLOW
