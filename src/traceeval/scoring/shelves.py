"""Groups the nodes of a large graph by the last segment of their names."""

from collections import defaultdict
from collections.abc import Sequence

FEW_LOOKUPS = 64
"""Up to here, going through the nodes for each name is quicker than indexing them."""
FEW_NODES = 8
"""Up to here, going through the nodes of one shelf is quicker than indexing them by their endings."""


class Shelves:
    """The spellings that have each key. Most keys have one, so a list is made only for the others."""

    def __init__(self, keys: Sequence[str], spellings: Sequence[str]) -> None:
        """The two sequences run side by side."""
        self._last = last = dict(zip(keys, spellings, strict=True))
        self._crowded: dict[str, list[str]] = defaultdict(list)
        if len(last) < len(keys):
            for key, spelling in zip(keys, spellings, strict=True):
                if last[key] is not spelling:
                    self._crowded[key].append(spelling)
            for key, shelf in self._crowded.items():
                shelf.append(last[key])

    def __getitem__(self, key: str) -> Sequence[str]:
        only = self._last.get(key)
        return () if only is None else self._crowded.get(key) or (only,)
