import pytest

from tests.optimize import shop as files


@pytest.fixture
def shop(project, model):
    model.respond = files.obey
    project.write({"prompt.md": files.PROMPT}, agent=files.AGENT, cases=files.CASES)
    project.write(test_shop=files.TESTS)
    return project
