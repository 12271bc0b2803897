from tillroll.money import Money


class Offer:
    def __init__(self, item):
        self.item = item

    def saving(self, line):
        return self._saving(line) if line.item == self.item else Money()

    def _saving(self, line):
        raise NotImplementedError


class PercentOff(Offer):
    def __init__(self, item, percent):
        super().__init__(item)
        self.percent = percent

    def _saving(self, line):
        return line.cost * (self.percent / 100)


class MultiBuy(Offer):
    """Every `count`th one is free."""

    def __init__(self, item, count):
        super().__init__(item)
        self.count = count

    def _saving(self, line):
        return line.price * (line.quantity // self.count)


def best_offer(offers, line):
    return max(offers, key=lambda offer: offer.saving(line), default=None)
