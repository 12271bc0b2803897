import attrs

GRAMS_PER_LITRE = 200


def positive(parcel, field, value):
    if value <= 0:
        raise ValueError(f"{field.name} must be above zero")


@attrs.frozen
class Parcel:
    grams: int = attrs.field(validator=positive)
    litres: int = attrs.field(default=1, validator=positive)
    contents: str = "books"

    def is_bulky(self):
        return self.litres * GRAMS_PER_LITRE > self.grams

    def grams_by_volume(self):
        return self.litres * GRAMS_PER_LITRE

    def charged_grams(self):
        return self.grams_by_volume() if self.is_bulky() else self.grams
