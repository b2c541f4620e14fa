from copy import deepcopy

import pytest

from pytest_agenttrace.optimize.rewriting import Rewriter

SCHEMA = {"properties": {"find": {"name": "find", "description": "An argument."}}}


def bodies(prompt, description):
    tool = {"name": "find", "description": description, "parameters": SCHEMA}
    echo = {"role": "assistant", "content": "Be kind."}
    return {
        "chat": (
            "messages",
            {
                "messages": [{"role": "system", "content": prompt}, echo],
                "tools": [{"function": tool}],
            },
        ),
        "responses": ("input", {"instructions": prompt, "input": "Hi", "tools": [tool]}),
        "anthropic": ("messages", {"system": [{"text": prompt}], "messages": [], "tools": [tool]}),
        "gemini": (
            "contents",
            {
                "systemInstruction": {"parts": [{"text": prompt}]},
                "tools": [{"functionDeclarations": [tool]}],
            },
        ),
        "bedrock": (
            "messages",
            {
                "system": [{"text": prompt}],
                "toolConfig": {
                    "tools": [{"toolSpec": tool}],
                    "toolChoice": {"tool": {"name": "find"}},
                },
            },
        ),
    }


@pytest.mark.parametrize("api", bodies("", ""))
def test_only_the_targets_change(api):
    conversation, body = deepcopy(bodies("Be kind.", "Finds.")[api])
    rewriter = Rewriter(["a.md", "b.md", "tool:find"], {"a.md": "Be kind.\n", "b.md": "Unsent."})

    reached = rewriter.put_in({"a.md": "Be brief.", "tool:find": "Looks."}, body, conversation)

    assert reached == {"a.md", "tool:find"}
    assert body == bodies("Be brief.", "Looks.")[api][1]
