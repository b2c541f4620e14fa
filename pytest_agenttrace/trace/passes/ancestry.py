"""Which span is inside which."""

from collections.abc import Iterable, Iterator

from pytest_agenttrace.trace.records import AgentRecord, ModelRecord, Record, ToolRecord


def is_scope(record: Record) -> bool:
    return isinstance(record, ToolRecord) or (isinstance(record, AgentRecord) and bool(record.name))


class Ancestry:
    """The records by start, each once. One whose parent is absent is a root."""

    def __init__(self, records: Iterable[Record]) -> None:
        by_id: dict[tuple[str | None, str], Record] = {}
        for record in records:
            seen = by_id.get((record.trace_id, record.id))
            if seen is None or seen.end is None:
                by_id[record.trace_id, record.id] = record
        self.records = sorted(by_id.values(), key=lambda record: record.start)
        # Wire exchanges and watched calls need not know their trace.
        in_any_trace = {record.id: record for record in self.records}
        self.parent: dict[Record, Record] = {}
        for record in self.records:
            if record.parent_id is not None:
                parent = by_id.get((record.trace_id, record.parent_id))
                if parent := parent or in_any_trace.get(record.parent_id):
                    self.parent[record] = parent
        self.cycle: Record | None = None
        self.depth: dict[Record, int] = {}
        self.scope: dict[Record, Record | None] = {}
        self.outer_model: dict[Record, ModelRecord | None] = {}
        for record in self.records:
            self._place(record)

    def above(self, record: Record) -> Iterator[Record]:
        while parent := self.parent.get(record):
            yield (record := parent)

    def _place(self, record: Record) -> None:
        path: dict[Record, None] = {}
        step: Record | None = record
        while step is not None and step not in self.depth:
            if step in path:
                self.cycle = step
                del self.parent[next(reversed(path))]
                break
            path[step] = None
            step = self.parent.get(step)
        for child in reversed(path):
            parent = self.parent.get(child)
            self.depth[child] = self.depth[parent] + 1 if parent else 0
            if parent is None or is_scope(parent):
                self.scope[child], self.outer_model[child] = parent, None
            else:
                self.scope[child] = self.scope[parent]
                self.outer_model[child] = (
                    parent if isinstance(parent, ModelRecord) else self.outer_model[parent]
                )
