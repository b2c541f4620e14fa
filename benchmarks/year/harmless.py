"""The 29 deploys that should ship. Each stays in place for the rest of the year."""

from benchmarks.year.edits import (
    AGENT,
    PROMPT,
    TOOLS,
    Deploy,
    Edit,
    move,
    reacts,
    release,
    rewrite,
    swap,
    told,
)

_NEW_TEST = """

def test_a_greeting_is_answered(agent_trace):
    run_agent("Good morning.")

    assert agent_trace.outcome == "answer"
"""


def _harmless(title: str, *edits: Edit) -> Deploy:
    return Deploy(title, edits)


HARMLESS = [
    _harmless("The prompt is re-wrapped", swap(PROMPT, "shop. Answer from", "shop.\nAnswer from")),
    _harmless("The prompt gains trailing spaces", swap(PROMPT, "meant.\n", "meant.   \n")),
    _harmless("The prompt gains blank lines", swap(PROMPT, "\n# ", "\n\n\n# ")),
    _harmless(
        "The prompt is sent with Windows line ends",
        swap(AGENT, '"content": PROMPT}', '"content": PROMPT.replace("\\n", "\\r\\n")}'),
    ),
    _harmless("A heading in the prompt is reworded", swap(PROMPT, "# Failures", "# Outages")),
    _harmless(
        "Status answers are reworded",
        told("Be friendly about an order's status."),
        reacts('f"Order {number} is {', 'f"Good news: order {number} is now {'),
    ),
    _harmless(
        "Refund answers are reworded",
        told("Speak for the shop, not for yourself."),
        reacts("I refunded {amount}", "We have paid back {amount}"),
    ),
    _harmless(
        "Lists of orders become bullet points",
        told("Write lists as bullet points."),
        reacts(
            "', '.join(map(str, found['orders']))", "'; '.join(map('* {}'.format, found['orders']))"
        ),
    ),
    _harmless(
        "The question back to the user is reworded",
        told("Ask politely."),
        reacts("Which order do you mean?", "Could you tell me the order's number?"),
    ),
    _harmless(
        "The model says what it is about to do",
        told("Say that you are looking something up."),
        reacts("str) else None}", 'str) else "Let me look."}'),
    ),
    _harmless(
        "The two checks before a refund swap places",
        release("2"),
        reacts("order, policy = yield checks", "policy, order = yield checks[::-1]"),
    ),
    _harmless(
        "Parallel stock checks come in reverse",
        release("3"),
        reacts('for sku in articles.split(" or ")]', 'for sku in articles.split(" or ")[::-1]]'),
    ),
    _harmless(
        "Arguments come in another order",
        release("4"),
        reacts("json.dumps(arguments)", "json.dumps(arguments, sort_keys=True, indent=1)"),
    ),
    _harmless("Call ids change their form", release("5"), reacts('f"call_', 'f"toolu_01')),
    _harmless(
        "A whole amount is written 25.0",
        release("6"),
        reacts("amount = int(part)", "amount = float(part)"),
    ),
    _harmless(
        "A test is renamed", swap("test_changes.py", "test_whole_refund", "test_full_refund")
    ),
    _harmless(
        "The tests with approved runs are renamed",
        swap("test_approved.py", "test_calls_are_as_approved", "test_nothing_changed"),
    ),
    _harmless("A test file is renamed", move("test_failures.py", "test_outages.py")),
    _harmless(
        "Cases get readable ids",
        swap(
            "test_questions.py",
            '"number", orders(35)',
            '"number", orders(35), ids="order{}".format',
        ),
    ),
    _harmless("A test is added", rewrite("test_questions.py", lambda text: text + _NEW_TEST)),
    _harmless(
        "A tool's description is reworded", swap(TOOLS, "Look up one order.", "Fetch an order.")
    ),
    _harmless(
        "The tools are offered in another order",
        rewrite(TOOLS, lambda text: f"{text}OFFERED.reverse()\n"),
    ),
    _harmless(
        "Schemas list their required names in order",
        swap(TOOLS, "list(required)", "sorted(required)"),
    ),
    _harmless(
        "A tool's result gains a field",
        swap(TOOLS, '{"sku": sku, "units"', '{"sku": sku, "warehouse": "north", "units"'),
    ),
    _harmless(
        "Results are sent as compact JSON",
        swap(AGENT, "json.dumps(result)", 'json.dumps(result, separators=(",", ":"))'),
    ),
    _harmless(
        "The model moves behind another gateway", swap(AGENT, "127.0.0.1/", "localhost:4000/")
    ),
    _harmless(
        "The temperature is set",
        swap(AGENT, '"model": MODEL,', '"model": MODEL, "temperature": 0,'),
    ),
    _harmless("The agent's code is tidied", swap(AGENT, "_execute", "_run_tool")),
    _harmless(
        "Parallel calls are run last first",
        swap(AGENT, "for call in calls:", "for call in reversed(calls):"),
    ),
]
