from tillroll.money import Money

def test_subtracts():
    assert Money(500) - Money(125) == Money(375)

test_subtracts()
