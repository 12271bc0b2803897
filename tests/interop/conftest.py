from tests.models.isolation import isolated  # noqa: F401
