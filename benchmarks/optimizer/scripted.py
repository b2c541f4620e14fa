"""A made-up task, and scripted stand-ins for the agent's model and the rewriting model.

Each tool has two cue words, and a request needs the tools whose cues it holds. The agent's model
follows a prompt only some of the time, the more often the more specific the prompt is.
"""

import json
import os
import random
import re
from collections import Counter

SEED = int(os.environ.get("BENCHMARK_SEED", "0"))
TOOLS = ["find_order", "check_stock", "quote_price", "book_courier"]
_WORDS_TEXT = """parcel basket receipt shelf depot aisle tariff coupon bargain pickup doorstep van
urgent spare blue heavy small gift winter kitchen garden office lamp chair kettle rug desk mug"""
WORDS = random.Random(SEED).sample(_WORDS_TEXT.split(), 28)
CUES = {tool: WORDS[2 * index : 2 * index + 2] for index, tool in enumerate(TOOLS)}

# The chance that a needed tool is called, by the most that the prompt says about it.
UNPROMPTED, NAMED, KEYED, TOLD = 0.2, 0.45, 0.9, 0.95
# The chance that a rule keyed on a word of the request causes a call that is not needed.
MISLED = 0.5


def requests(count):
    chance, made = random.Random(SEED), {}
    while len(made) < count:
        plan = sorted(chance.sample(TOOLS, chance.choice([1, 1, 2])), key=TOOLS.index)
        words = [chance.choice(CUES[tool]) for tool in plan] + chance.sample(WORDS[8:], 2)
        made[f"About the {' '.join(chance.sample(words, len(words)))}."] = plan
    return made


def agent_reply(body):
    """The message for a chat completion. Examples in a prompt neither help nor harm."""
    prompt, request = (message["content"] for message in body["messages"][:2])
    called = [m["tool_calls"][0]["function"]["name"] for m in body["messages"] if "tool_calls" in m]
    words = set(re.findall(r"\w+", request)) & set(WORDS)
    for tool in TOOLS[TOOLS.index(called[-1]) + 1 if called else 0 :]:
        lines = [line for line in prompt.splitlines() if tool in line]
        keyed = any(_applies(line, words) for line in lines)
        if words & set(CUES[tool]):
            told = f"Call the tool {tool}" in body["messages"][-1]["content"]
            odds = TOLD if told else KEYED if keyed else NAMED if lines else UNPROMPTED
        else:
            odds = MISLED * keyed
        if random.Random(f"{SEED} {sorted(words)} {tool}").random() < odds:
            function = {"name": tool, "arguments": json.dumps({})}
            call = {"id": f"call_{len(called)}", "type": "function", "function": function}
            return {"role": "assistant", "content": None, "tool_calls": [call]}
    return {"role": "assistant", "content": "Done."}


def _applies(rule, words):
    """A rule holds if it has a word of the request, on each side of an "and" and after no "not"."""

    def mentions(text):
        return bool(words & set(re.findall(r"\w+", text)))

    wanted, _, unwanted = rule.partition(" not ")
    return all(map(mentions, wanted.split(" and "))) and not mentions(unwanted)


def rewrite(question):
    """Adds a rule for each missed tool. It spots the true cue 7 times in 10, whoever asks."""
    chance = random.Random(f"{SEED} {question}")
    current = re.search(r"(?s)(?:<current>|```)\n(.*?)\n(?:</current>|```)", question)[1]
    rules = Counter()
    for case in re.split(r"<failure>|# Example \d+", question)[1:]:
        request = re.search(r"About the ([\w ]+)\.", case)
        missed = re.search(r"AssertionError: (\w+): expected", case)
        if request and missed and missed[1] in CUES:
            words = request[1].split()
            cues = [word for word in words if word in CUES[missed[1]]]
            word = chance.choice(cues if cues and chance.random() < 0.7 else words)
            rules[f'When a request says "{word}", call {missed[1]}.'] += 1
    text = "\n".join([current.strip(), *(rule for rule in rules if rule not in current)])
    return f"<new>\n{text}\n</new>" if "<new>" in question else f"```\n{text}\n```"
