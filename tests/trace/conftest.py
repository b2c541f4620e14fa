import pytest

from tests.trace.runs import Run


@pytest.fixture
def run():
    return Run()
