import pytest

from tests.recording.helpers import small_environment


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    return small_environment(tmp_path_factory.mktemp("environment"))
