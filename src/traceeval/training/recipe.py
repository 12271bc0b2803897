"""Everything that a user can set about how a model learns."""

import math

import attrs

from traceeval.errors import InputError

_LORA_RATE = 2e-4
_FULL_RATE = 2e-5
_LEAST = {
    "rank": 1,
    "max_steps": 1,
    "batch_size": 1,
    "accumulate": 1,
    "max_length": 1,
    "validate": 0,
    "save_steps": 1,
}


@attrs.frozen(kw_only=True)
class Recipe:
    """The hyperparameters of one training. docs/training.md describes each under the name of its flag."""

    full: bool = False
    rank: int = 16
    learning_rate: float | None = None
    epochs: float = 1.0
    max_steps: int | None = None
    batch_size: int = 1
    accumulate: int = 8
    max_length: int = 16_384
    validate: int = 0
    save_steps: int = 50

    def __attrs_post_init__(self) -> None:
        for name, least in _LEAST.items():
            if (value := getattr(self, name)) is not None and value < least:
                raise InputError(f"{name} is {value}; give {least} or more.")
        for name in ("learning_rate", "epochs"):
            if (value := getattr(self, name)) is not None and not 0 < value < math.inf:
                raise InputError(f"{name} is {value}; give a number above 0.")

    @property
    def rate(self) -> float:
        return self.learning_rate or (_FULL_RATE if self.full else _LORA_RATE)

    @property
    def shaping(self) -> dict[str, object]:
        """Returns the settings that decide the weights, or the figures that are stored with them."""
        settings = attrs.asdict(self) | {"learning_rate": self.rate, "rank": None if self.full else self.rank}
        del settings["save_steps"]
        return settings
