import functools

@functools.total_ordering
class Money:
    def __init__(self, cents=0):
        self.cents = cents

    def split(self, ways):
        """Shares that add up to the whole.

        >>> [str(share) for share in Money(100).split(3)]
        ['0.34', '0.33', '0.33']
        """
        share, left = divmod(self.cents, ways)
        return [Money(share + (place < left)) for place in range(ways)]

    def __add__(self, other):
        return Money(self.cents + other.cents)

    def __neg__(self):
        return Money(-self.cents)

    def __sub__(self, other):
        return self + -other

    def __mul__(self, factor):
        return Money(round(self.cents * factor))

    def __eq__(self, other):
        return self.cents == other.cents

    def __lt__(self, other):
        return self.cents < other.cents

    def __repr__(self):
        return f"Money({self.cents})"

    def __str__(self):
        return f"{self.cents / 100:.2f}"
