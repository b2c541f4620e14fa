from tests.frameworks import offline  # noqa: F401
