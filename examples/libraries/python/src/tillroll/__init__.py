"""Prices a shopping basket."""

from tillroll.basket import Basket
from tillroll.money import Money
from tillroll.offers import MultiBuy, PercentOff, best_offer

__all__ = ["Basket", "Money", "MultiBuy", "PercentOff", "best_offer"]
