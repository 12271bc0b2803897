import pytest
from tillroll import Basket


@pytest.fixture
def basket():
    filled = Basket()
    filled.add("tea", "2.40", 2)
    filled.add("bread", "1.10")
    return filled
