"""Sort the records of many runs. One run can span several trace ids."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence

from pytest_agenttrace.trace.passes.conversations import link_conversations
from pytest_agenttrace.trace.passes.drafts import end_of
from pytest_agenttrace.trace.passes.fingerprints import Fingerprints
from pytest_agenttrace.trace.passes.rounds import round_of
from pytest_agenttrace.trace.passes.sweep import Sweep
from pytest_agenttrace.trace.records import ModelRecord, Record, ToolRecord

Link = tuple[Record, Record]


def split_runs(records: Sequence[Record]) -> list[list[Record]]:
    """The runs in order of start. Traces with no sign of an agent are left out, unless all are."""
    records = sorted(records, key=lambda record: record.start)
    leaders = {record.trace_id: record.trace_id for record in records}

    def leader(trace_id: str | None) -> str | None:
        while leaders[trace_id] != trace_id:
            leaders[trace_id] = leaders[leaders[trace_id]]
            trace_id = leaders[trace_id]
        return trace_id

    if len(leaders) > 1:
        for links in (_conversations, _shared_ids, _transports):
            for one, other in links(records):
                leaders[leader(other.trace_id)] = leader(one.trace_id)
    runs: dict[str | None, list[Record]] = defaultdict(list)
    for record in records:
        runs[leader(record.trace_id)].append(record)
    agentic = [run for run in runs.values() if any(type(each) is not Record for each in run)]
    return agentic or list(runs.values())


def _conversations(records: Sequence[Record]) -> Iterator[Link]:
    """A request that answers a reply's tool calls, or names it as the previous response."""
    by_source = defaultdict(list)
    for record in records:
        if isinstance(record, ModelRecord) and not record.secondhand:
            by_source[record.layer].append(round_of(record))
    for rounds in by_source.values():
        link_conversations(rounds, Fingerprints())
        for round_ in rounds:
            if (previous := round_.previous) and round_.request:
                answers = previous.next is round_ and previous.awaits_tools
                if answers or round_.request.previous_response_id:
                    yield previous.layers[0], round_.layers[0]


def _shared_ids(records: Sequence[Record]) -> Iterator[Link]:
    holders: dict[Hashable, list[Record]] = defaultdict(list)
    for record in records:
        if isinstance(record, ToolRecord):
            holders["call", record.call_id].append(record)
        elif isinstance(record, ModelRecord) and record.reply and not record.secondhand:
            holders["response", record.reply.id].append(record)
            for call in record.reply.calls:
                holders["call", call.id].append(record)
    for kind in ("call", "response"):
        holders.pop((kind, None), None)
    for group in holders.values():
        # Some servers number calls from zero in each reply. Such an id joins nothing.
        if len({(type(record), record.layer) for record in group}) == len(group):
            yield from ((group[0], record) for record in group[1:])


def _transports(records: Sequence[Record]) -> Iterator[Link]:
    """A request to a tool server, made while just one tool of that name was running."""
    tools = [record for record in records if isinstance(record, ToolRecord)]
    running = Sweep(
        (each, each.name, each.start, end_of(each)) for each in tools if not each.transport
    )
    with_tools = {tool.trace_id for tool in tools if not tool.transport}
    for request in tools:
        if request.trace_id not in with_tools:
            around = running.at(request.start, request.name)
            if len(around) == 1:
                yield around[0], request
