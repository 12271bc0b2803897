import pytest
from tillroll import Money


@pytest.mark.parametrize("text", ["abc", "1.x"])
def test_refuses_what_is_no_amount(text):
    with pytest.raises(ValueError, match="not an amount"):
        Money.parse(text)


def test_subtracts():
    assert Money(500) - Money(125) == Money(375)


def test_orders():
    assert Money(2) * 3 >= Money(5)
