"""Files of spans as a production service would export them."""

import json


def write_runs(path, *runs):
    """Each run is (question, rounds), and each round a list of (tool, arguments)."""
    lines = [json.dumps(_export(number, *run)) for number, run in enumerate(runs, 1)]
    path.write_text("\n".join(lines) + "\n")
    return path


def _export(run, question, rounds):
    said = [{"role": "user", "parts": [{"type": "text", "content": question}]}]
    spans = []
    for number, asked in enumerate([*rounds, []], 1):
        parts = [
            {
                "type": "tool_call",
                "id": f"c{run}_{number}_{n}",
                "name": name,
                "arguments": json.dumps(args),
            }
            for n, (name, args) in enumerate(asked)
        ]
        reply = {"role": "assistant", "parts": parts or [{"type": "text", "content": "Done."}]}
        attributes = {
            "gen_ai.operation.name": "chat",
            "gen_ai.input.messages": json.dumps(said),
            "gen_ai.output.messages": json.dumps([reply]),
        }
        start = (run * 1_000 + number * 2) * 10**9
        spans.append(
            {
                "traceId": f"{run:032x}",
                "spanId": f"{run:08x}{number:08x}",
                "name": "chat",
                "startTimeUnixNano": str(start),
                "endTimeUnixNano": str(start + 10**9),
                "attributes": [
                    {"key": k, "value": {"stringValue": v}} for k, v in attributes.items()
                ],
            }
        )
        results = [{"type": "tool_call_response", "id": p["id"], "response": "ok"} for p in parts]
        said += [reply, {"role": "tool", "parts": results}]
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
