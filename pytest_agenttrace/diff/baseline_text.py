"""A baseline's text: a step to a line, indented as the tree is, to read well in a pull request."""

from pytest_agenttrace.trace.form.facts import Facts
from pytest_agenttrace.trace.json_text import json_text

FORMAT = 1
_LONGEST_LINE = 120


def baseline_text(pinned: bool, runs: list[Facts]) -> str:
    blocks = []
    for run in runs:
        facts = [f"      {_member(name, fact)},\n" for name, fact in run.items() if name != "steps"]
        steps = ",\n".join(map(_step_text, run["steps"]))
        blocks.append(f'    {{\n{"".join(facts)}      "steps": [\n{steps}\n      ]\n    }}')
    opening = f'{{\n  "format": {FORMAT},\n  "pinned": {json_text(pinned)},\n  "runs": [\n'
    return opening + ",\n".join(blocks) + "\n  ]\n}\n"


def _step_text(step: Facts) -> str:
    indent = " " * (8 + 2 * min(step["depth"], 12))
    members = [_member(name, fact) for name, fact in step.items()]
    if len(indent) + sum(len(member) + 2 for member in members) <= _LONGEST_LINE:
        return f"{indent}{{{', '.join(members)}}}"
    opening = 3 if "name" in step else 2
    return (
        f"{indent}{{"
        + f",\n{indent} ".join([", ".join(members[:opening]), *members[opening:]])
        + "}"
    )


def _member(name: str, fact: object) -> str:
    return f"{json_text(name)}: {json_text(fact)}"
