import pytest
from tillroll import Basket, Money, MultiBuy, PercentOff


def test_total(basket):
    assert basket.total() == Money(590)


def test_receipt_is_sorted(basket):
    assert basket.receipt() == ["1 x bread 1.10", "2 x tea 4.80"]


def test_trial_is_taken_back(basket):
    with basket.trial():
        basket.add("jam", "3.00")
    assert [line.item for line in basket] == ["bread", "tea"]


@pytest.mark.parametrize(
    ("offers", "cents"),
    [
        ([PercentOff("tea", 10)], 540),
        ([MultiBuy("tea", 3)], 400),
        ([PercentOff("jam", 50)], 600),
        ([PercentOff("tea", 10), MultiBuy("tea", 3)], 400),
    ],
)
def test_the_best_offer_applies(offers, cents):
    basket = Basket(offers)
    basket.add("tea", "2.00", 3)
    assert basket.total().cents == cents
