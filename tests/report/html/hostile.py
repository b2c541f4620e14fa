"""A project with markup and control characters in every field, run before and after a change."""

MARKUP = "</script></pre></td><!--<img src=x onerror='window.hacked=1'>\"&amp;{{7*7}}"
HOSTILE = f"{MARKUP}\x00\x07\x1b[31m\x7f\x85\u202e"
SPELT = r"\u0000\u0007\u001b[31m\u007f\u0085\u202e"
SECRET = "hunter2-8f3a9c41d7"

AGENT = f"""
import json, os
import httpx
from opentelemetry import trace

def bad(field):
    return f"{{field}}:" + {HOSTILE!r}

LATER = "LATER" in os.environ

def broken():
    raise ValueError(bad("error"))

TOOLS = {{
    bad("tool"): lambda **_: {{bad("result_key"): bad("result"), "key": {SECRET!r}}},
    bad("broken"): broken,
}}
SCHEMA = {{"properties": {{bad("optional"): {{"enum": [bad("enum")]}}}}}}

def respond(request):
    body = json.loads(request.content)
    message = {{"role": "assistant", "content": bad("new_answer" if LATER else "old_answer")}}
    if len(body["messages"]) == 2:
        args = {{"limit": "10" if LATER else 10, bad("argument"): bad("value")}}
        calls = [(bad("tool"), json.dumps(args)), (bad("broken"), "{{}}")]
        calls += [(bad("invented"), bad("not_json"))] * LATER
        message["content"] = bad("says")
        message["tool_calls"] = [
            {{"id": f"c{{n}}", "type": "function", "function": {{"name": name, "arguments": args}}}}
            for n, (name, args) in enumerate(calls)
        ]
    choices = [{{"message": message, "finish_reason": "stop"}}]
    usage = {{"prompt_tokens": 10, "completion_tokens": 5}}
    return httpx.Response(200, json={{"model": body["model"], "choices": choices, "usage": usage}})

def run_agent(question):
    client = httpx.Client(base_url="http://127.0.0.1/v1", transport=httpx.MockTransport(respond))
    tools = [
        {{"type": "function", "function": {{"name": name, "parameters": SCHEMA,
                                           "description": bad(f"description_{{LATER}}")}}}}
        for name in TOOLS
    ]
    messages = [
        {{"role": "system", "content": bad("prompt") if LATER else "Help."}},
        {{"role": "user", "content": question}},
    ]
    facts = {{"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": bad("agent")}}
    with trace.get_tracer("agent").start_as_current_span("invoke_agent", attributes=facts):
        for _ in range(2):
            body = {{"model": bad("model"), "messages": messages, "tools": tools}}
            messages.append(client.post("/chat/completions", json=body).json()["choices"][0]["message"])
            for call in messages[-1].get("tool_calls", ()):
                try:
                    tool = TOOLS[call["function"]["name"]]
                    result = tool(**json.loads(call["function"]["arguments"]))
                except Exception:
                    result = "failed"
                messages.append({{"role": "tool", "tool_call_id": call["id"], "content": json.dumps(result)}})

def judge(prompt):
    return {{"reasoning": bad("reasoning"), "holds": True}}
"""  # noqa: E501

TESTS = f"""
import pytest
from agent import LATER, TOOLS, bad, run_agent

@pytest.mark.parametrize("name", ["id:" + {MARKUP!r}])
def test_breaks(agent_trace, agent_tools, agent_judge, name):
    agent_tools.watch(TOOLS)
    run_agent(bad("question"))
    agent_judge.assert_that(agent_trace, bad("statement"))
    assert not LATER, bad("message")

def test_passes(agent_trace):
    run_agent("Hello.")

def test_untraced():
    pass
"""


def run_before_and_after(project):
    """The later run, under xdist, leaves pytest.html and junit.xml."""
    project.write(agent=AGENT, test_it=TESTS)
    project.configure(judge="python/agent:judge")
    env = {"CRM_API_KEY": SECRET, "GITHUB_SHA": "a" * 40, "GITHUB_REF_NAME": f"branch:{MARKUP}"}
    project.run(env=env).assert_outcomes(passed=3)
    project.run(
        *("-n1", "--html=pytest.html", "--self-contained-html", "--junitxml=junit.xml"),
        env={**env, "LATER": "1", "GITHUB_SHA": "b" * 40},
        plugins=["html", "html_fixtures", "metadata"],
    ).assert_outcomes(passed=2, failed=1)
