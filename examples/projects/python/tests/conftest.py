from pathlib import Path

import pytest

from parcelpost import Tariff


@pytest.fixture(scope="session")
def tariff():
    return Tariff.read(Path(__file__).parent / "data" / "bands.csv")
