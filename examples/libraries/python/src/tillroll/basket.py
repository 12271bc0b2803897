from contextlib import contextmanager
from dataclasses import dataclass

from tillroll.money import Money
from tillroll.offers import best_offer


@dataclass
class Line:
    item: str
    price: Money
    quantity: int

    @property
    def cost(self):
        return self.price * self.quantity


class Basket:
    def __init__(self, offers=()):
        self._offers = list(offers)
        self._lines = []

    def add(self, item, price, quantity=1):
        self._lines.append(Line(item, Money.parse(price), quantity))

    def __iter__(self):
        yield from sorted(self._lines, key=lambda line: line.item)

    def _due(self, line):
        offer = best_offer(self._offers, line)
        return line.cost - offer.saving(line) if offer else line.cost

    def total(self):
        return sum(map(self._due, self._lines), Money())

    def receipt(self):
        return [f"{line.quantity} x {line.item} {self._due(line)}" for line in self]

    @contextmanager
    def trial(self):
        """Takes back whatever is added inside the block."""
        before = len(self._lines)
        try:
            yield self
        finally:
            del self._lines[before:]
