from unittest import mock

import pytest

from parcelpost import Parcel


@pytest.mark.parametrize(
    ("grams", "litres", "contents", "postcode"),
    [
        (400, 1, "books", "1021"),
        (400, 9, "books", "1024"),
        (1500, 2, "glass", "1021"),
        (12_000, 5, "books", "3301"),
        (900, 120, "batteries", "2210"),
    ],
)
def test_nothing_is_below_the_lowest_band(tariff, grams, litres, contents, postcode):
    assert tariff.quote(Parcel(grams, litres, contents), postcode) >= 300


def test_a_ferry_is_charged_for_islands(tariff):
    with mock.patch("parcelpost.tariff.zone_of", return_value="island"):
        assert tariff.quote(Parcel(400), "1021") == 450


def test_a_parcel_has_a_weight():
    with pytest.raises(ValueError, match="grams"):
        Parcel(0)
