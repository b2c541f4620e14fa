"""Sort the records of many runs. One run can span several trace ids."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from pytest_agenttrace.trace.messages import ModelReply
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
        for links in (_conversations, _second_layers, _tool_spans, _transports):
            for one, other in links(records):
                leaders[leader(other.trace_id)] = leader(one.trace_id)
    runs: dict[str | None, list[Record]] = defaultdict(list)
    for record in records:
        runs[leader(record.trace_id)].append(record)
    agentic = [run for run in runs.values() if any(type(each) is not Record for each in run)]
    return agentic or list(runs.values())


def _models(records: Sequence[Record]) -> list[ModelRecord]:
    return [each for each in records if isinstance(each, ModelRecord) and not each.secondhand]


def _conversations(records: Sequence[Record]) -> Iterator[Link]:
    """A trace that opens by answering the tool calls, or naming the response, of another."""
    by_source = defaultdict(list)
    opening: dict[str | None, ModelRecord] = {}
    for record in _models(records):
        by_source[record.layer].append(round_of(record))
        opening.setdefault(record.trace_id, record)
    for rounds in by_source.values():
        link_conversations(rounds, Fingerprints())
        for round_ in rounds:
            record, previous = round_.layers[0], round_.previous
            if previous and round_.request and opening[record.trace_id] is record:
                answers = previous.next is round_ and previous.awaits_tools
                if answers or round_.request.previous_response_id:
                    yield previous.layers[0], record
            elif round_.resumes and round_.resumes.awaits_tools:
                yield round_.resumes.layers[0], record


def _second_layers(records: Sequence[Record]) -> Iterator[Link]:
    """Two libraries' spans with one reply. Fake servers reuse ids, so they must overlap too."""
    running: Sweep[ModelRecord] = Sweep()
    for record in _models(records):
        reply = record.reply or ModelReply()
        for id_ in filter(None, (reply.id, *(call.id for call in reply.calls[:1]))):
            twins = running.at(record.start, id_)
            if len(twins) == 1 and twins[0].layer != record.layer:
                yield twins[0], record
            running.add(record, id_, end_of(record))


def _tool_spans(records: Sequence[Record]) -> Iterator[Link]:
    """Some servers number the calls of each reply from zero. Such an id joins nothing."""
    askers: dict[str | None, list[ModelRecord]] = defaultdict(list)
    for model in _models(records):
        for call in model.reply.calls if model.reply else ():
            askers[call.id].append(model)
    unique = {
        id_: models[0]
        for id_, models in askers.items()
        if id_ and models[-1].start <= end_of(models[0])
        if len({model.layer for model in models}) == len(models)
    }
    # A tool that follows a model call in its own trace was asked for there.
    with_model = set()
    for record in records:
        if isinstance(record, ModelRecord):
            with_model.add(record.trace_id)
        asker = unique.get(record.call_id or "") if isinstance(record, ToolRecord) else None
        if asker and record.trace_id not in with_model:
            yield asker, record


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
