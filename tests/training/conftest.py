import os

import pytest

from tests.models.isolation import isolated  # noqa: F401
from tests.training.helpers import add_instance, write_splits

# Read when huggingface_hub is first imported, which another test may do before `train` sets it.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"


@pytest.fixture
def corpus(tmp_path):
    """Repositories a and b are in train, v in val, t in test, and n in no split."""
    path = tmp_path / "my corpus é"
    for name in ("a_0", "a_1", "b_0", "v_0", "t_0", "n_0"):
        add_instance(path, name, licence="Apache-2.0" if name == "b_0" else "MIT")
    for name in ("a_0", "t_0"):
        add_instance(path, name, variant="renamed")
    write_splits(path, train=["a_0", "a_1", "b_0"], val=["v_0"], test=["t_0"])
    return path
