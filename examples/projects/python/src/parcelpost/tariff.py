import csv
import functools

from parcelpost.extras import SURCHARGES, share

HEAVY = 20_000


@functools.cache
def zone_of(postcode):
    return "island" if is_offshore(postcode) else "mainland"


def is_offshore(postcode):
    return sum(map(int, postcode)) % 7 == 0


class Tariff:
    def __init__(self, bands):
        self.bands = sorted(bands)

    @classmethod
    def read(cls, path):
        with open(path) as rows:
            return cls((int(grams), int(cents)) for grams, cents in csv.reader(rows))

    def quote(self, parcel, postcode):
        grams = parcel.charged_grams()
        cents = self.freight(grams) if grams > HEAVY else self.band(grams)
        if zone_of(postcode) == "island":
            cents += self.ferry(cents)
        if rule := SURCHARGES.get(parcel.contents):
            cents += rule(cents)
        return cents if cents < 5000 else self.rebate(cents)

    def band(self, grams):
        for limit, cents in self.bands:
            if grams <= limit:
                return cents
        return self.freight(grams)

    def freight(self, grams):
        return grams // 10

    def ferry(self, cents):
        return share(cents, 50)

    def rebate(self, cents):
        return cents - share(cents, 5)

    def cheapest(self):
        return min(cents for _, cents in self.bands)
