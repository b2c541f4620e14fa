import shutil

import pytest

from tests.support.model_server import ModelServer
from tests.support.pages import REPOSITORY
from tests.support.project import Project


class ExampleCopy(Project):
    """A fresh copy of the examples. `server` stands where the model would be, and has no reply."""

    def __init__(self, path, server):
        super().__init__(path)
        self.server = server
        for folder in ("example_suite", "cassettes/example_suite"):
            shutil.copytree(REPOSITORY / folder, path / folder)
        self._committed = self.stored()

    def environment(self, extra=None):
        no_model = {"OPENAI_BASE_URL": f"{self.server.url}/v1", "EXAMPLE_MODEL": None}
        return super().environment({**no_model, **(extra or {})})

    def changed_files(self):
        return {name for name, _ in self.stored().items() ^ self._committed.items()}


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    with ModelServer() as server:
        yield ExampleCopy(tmp_path_factory.mktemp("example"), server)
