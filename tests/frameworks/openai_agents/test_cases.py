from tests.frameworks.runs import record_then_replay


def test_the_shared_cases_and_the_recipe_record_and_replay(tmp_path):
    record_then_replay(tmp_path, "openai_agents")
