import pytest

from tests.dialects.recorded import FILES
from tests.frameworks.runs import recipe


@pytest.mark.parametrize("integration", ["native", "legacy"])
def test_the_recipe_passes_on_a_recorded_run(tmp_path, monkeypatch, integration):
    (tmp_path / "spans.json").write_bytes(FILES[f"vercel-ai.{integration}.main"])
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(recipe("vercel"), names)

    names["test_every_run_searches_first"]()
