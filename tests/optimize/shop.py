"""A shop's agent, its tests, and a scripted model that does as its prompt says."""

import re

from tests.support.model_server import ask, say

PROMPT = "You help customers.\n"
AGENT = """
    import json
    import os
    import urllib.request
    from pathlib import Path

    TOOLS = [
        {"type": "function", "function": {"name": name, "description": text, "parameters": {}}}
        for name, text in [("track", "Find a delivery."), ("refund", "Pay money back.")]
    ]

    def run_agent(question, prompt=None, temperature=0):
        messages = [
            {"role": "system", "content": prompt or Path("prompt.md").read_text("utf-8-sig")},
            {"role": "user", "content": question},
        ]
        while True:
            body = {"model": "m", "messages": messages, "tools": TOOLS, "temperature": temperature}
            url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
            with urllib.request.urlopen(url, json.dumps(body).encode()) as response:
                reply = json.load(response)["choices"][0]["message"]
            if not reply.get("tool_calls"):
                return reply["content"]
            call = reply["tool_calls"][0]["id"]
            messages += [reply, {"role": "tool", "tool_call_id": call, "content": "Case 7700."}]
"""
CASES = """
    import pytest

    CASES = [
        pytest.param(text, tool, id=f"{split}-{number}", marks=pytest.mark.agenttrace(split=split))
        for split, things in [("train", "lamp rug"), ("validation", "mug"), ("test", "desk vase")]
        for number, (text, tool) in enumerate(
            (text.format(thing), tool)
            for thing in things.split()
            for text, tool in [("Where is my {} parcel?", "track"), ("The {} broke.", "refund")]
        )
    ]
    each_case = pytest.mark.parametrize(("question", "tool"), CASES)
"""
TESTS = """
    from agent import run_agent
    from cases import each_case

    @each_case
    def test_shop(agent_trace, question, tool):
        run_agent(question)
        agent_trace.assert_calls(tool)
"""
GOOD_RULES = 'On "parcel", call track.\nOn "broke", call refund.\n'


def obey(body):
    """Calls a tool if told to, or if a line about it quotes a word of the question."""
    prompt, question = (message["content"] for message in body["messages"][:2])
    if len(body["messages"]) > 2:
        return say("It is case 7700.")
    for tool in (each["function"] for each in body["tools"]):
        lines = [line for line in prompt.splitlines() if f"call {tool['name']}" in line]
        quoted = re.findall(r'"(\w+)"', " ".join([*lines, tool["description"]]))
        if f"Call the tool {tool['name']}" in question or any(word in question for word in quoted):
            return ask(tool["name"])
    return say("Sorry.")


def proposing(*texts):
    """A conftest.py whose hook proposes these texts in turn."""
    return f"""
        TEXTS = iter({texts!r})

        def pytest_agenttrace_propose(prompts, failures):
            text = next(TEXTS, None)
            return text and {{"prompt.md": text}}
    """
