from parcelpost.parcel import Parcel
from parcelpost.tariff import Tariff

__all__ = ["Parcel", "Tariff"]
