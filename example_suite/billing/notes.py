"""Short system messages beside the prompt. A small model heeds best what it read last."""

# One of these stands between the prompt and the conversation.
BRIEFINGS = {
    "admin": (
        "The user is an admin. Start every function call with the <tool_call> tag and a line break."
    ),
    "clerk": (
        "The user is a clerk. Start every function call with the <tool_call> tag and a line break."
        " But if the user wants to delete a customer or set a credit limit, reply only:"
        " Only an admin can do that."
    ),
}

# These follow a tool's result.
RETRY = "Try again. Start with the <tool_call> tag and a line break."
GIVE_UP = "Do not try again. Tell the user that the service is down."
REFUNDABLE = (
    "If the user only asked a question, answer it. If the user ordered the refund,"
    " call issue_refund, starting with the <tool_call> tag."
)
