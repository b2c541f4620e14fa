def whole(reply, request):
    """The vector is the reply's text, a number for each character."""
    vector = [float(ord(character)) for character in reply.text]
    return {
        "object": "list",
        "model": request.get("model", "scripted"),
        "data": [{"object": "embedding", "index": 0, "embedding": vector}],
        "usage": {"prompt_tokens": reply.input_tokens, "total_tokens": reply.input_tokens},
    }
