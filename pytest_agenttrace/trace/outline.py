"""A trace as the story that a reader follows: who spoke, what was called, how it ended."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pytest_agenttrace.trace.evidence import or_else
from pytest_agenttrace.trace.model import Trace
from pytest_agenttrace.trace.nodes import AgentRun, ModelCall, Node, ToolCall
from pytest_agenttrace.trace.strands import side_by_side, strands_of

Kind = Literal[
    "run", "together", "strand", "agent", "round", "call", "user", "says", "answer", "error"
]
# A run, work that ran side by side and each strand of it hold entries but take no line.
UNSEEN = ("run", "together", "strand")
UNORDERED = ("round", "together")
_INSIDE_A_TURN = ("round", "call")


@dataclass(slots=True, eq=False)
class Entry:
    """`text` is an agent's or tool's name, or the words that were said."""

    kind: Kind
    text: str = ""
    call: ToolCall | None = None
    round: int | None = None
    turn: int = 1
    agent: str | None = None
    children: "list[Entry]" = field(default_factory=list)

    def walk(self) -> "Iterator[Entry]":
        stack = [self]
        while stack:
            entry = stack.pop()
            yield entry
            stack += reversed(entry.children)


class Outliner:
    """The first trace that it outlines says what runs side by side in the later ones too.

    Whether two agents overlap depends on timing, and a replay is too quick to show it.
    """

    def __init__(self) -> None:
        self._places: dict[tuple[int, str, int], int] = {}
        self._stretches: dict[int, list[range]] = {}
        self._learning = True

    def outline(self, trace: Trace) -> Entry:
        run = Entry("run")
        waiting: list[tuple[Entry, Sequence[Node], int]] = [(run, trace.roots, 0)]
        while waiting:
            parent, nodes, place = waiting.pop()
            seen: Counter[str] = Counter()
            for holder, node in self._arranged(parent, nodes, place):
                entry = _add(holder, node)
                if node.children:
                    seen[entry.text] += 1
                    key = (place, entry.text, seen[entry.text])
                    inner = self._places.setdefault(key, len(self._places) + 1)
                    waiting.append((entry, node.children, inner))
                if isinstance(node, AgentRun) and node.error:
                    holder.children.append(Entry("error", f"{node.name}: {node.error}"))
        self._learning = False
        _add_output(run, trace)
        _number_turns(run)
        return run

    def _arranged(
        self, parent: Entry, nodes: Sequence[Node], place: int
    ) -> Iterator[tuple[Entry, Node]]:
        """Each node with the entry that it goes under: the parent, or its strand."""
        if parent.kind == "round":
            yield from _within_round(parent, nodes)
            return
        if not (self._learning or self._stretches.get(place)):
            yield from ((parent, node) for node in nodes)
            return
        strands = strands_of(nodes)
        if self._learning:
            self._stretches[place] = side_by_side(strands)
        groups = _unbroken(nodes, [strands[run.start : run.stop] for run in self._stretches[place]])
        index = 0
        while index < len(nodes):
            group = groups.get(index)
            if group is None:
                yield parent, nodes[index]
                index += 1
                continue
            together = Entry("together", agent=parent.agent)
            parent.children.append(together)
            for strand in group:
                yield from _as_strand(together, strand)
                index += len(strand)


def _within_round(parent: Entry, nodes: Sequence[Node]) -> Iterator[tuple[Entry, Node]]:
    """A conversation that ran inside one of the round's tools keeps its own order."""
    for strand in strands_of(nodes):
        if isinstance(strand[0], ModelCall):
            yield from _as_strand(parent, strand)
        else:
            yield parent, strand[0]


def _as_strand(parent: Entry, nodes: Sequence[Node]) -> list[tuple[Entry, Node]]:
    strand = Entry("strand", agent=parent.agent)
    parent.children.append(strand)
    return [(strand, node) for node in nodes]


def _unbroken(nodes: Sequence[Node], groups: list[list[list[Node]]]) -> dict[int, list[list[Node]]]:
    """The groups that no other work interrupts, by where each starts."""
    position = {node: index for index, node in enumerate(nodes)} if groups else {}
    found = {}
    for group in filter(None, groups):
        indexes = [position[node] for strand in group for node in strand]
        if max(indexes) - indexes[0] + 1 == len(indexes):
            found[indexes[0]] = group
    return found


def _add(holder: Entry, node: Node) -> Entry:
    """Add the node's entries, and return the one that its children go under."""
    if isinstance(node, AgentRun):
        entry = Entry("agent", node.name, agent=node.name)
    elif isinstance(node, ToolCall):
        entry = Entry("call", node.name, node, or_else(node.maybe_round, None), agent=holder.agent)
    else:
        return _add_round(holder, node)
    holder.children.append(entry)
    return entry


def _add_round(holder: Entry, node: ModelCall) -> Entry:
    entry, text = Entry("round", round=node.round, agent=holder.agent), or_else(node.maybe_text, "")
    if node.user_input is not None:
        holder.children.append(Entry("user", node.user_input))
    if node.children:
        holder.children.append(entry)
        if text.strip():
            entry.children.append(Entry("says", text))
    elif text:
        holder.children.append(Entry("says" if node.error else "answer", text))
    elif not node.error:
        holder.children.append(entry)
    if node.error:
        holder.children.append(Entry("error", f"the model call failed: {node.error}"))
    return entry


def _add_output(run: Entry, trace: Trace) -> None:
    """An answer that no round spoke, such as one given through a framework's output tool."""
    output = or_else(trace.maybe_output, None)
    if output and not any(e.kind in ("answer", "says") and e.text == output for e in run.walk()):
        run.children.append(Entry("answer", output))


def _number_turns(run: Entry) -> None:
    """Strands count on from the turn in which they started, whichever of them came first."""
    # Each frame: the entry, its children to come, and the turns begun before it and so far.
    frames = [(run, iter(run.children), [0, 0])]
    while frames:
        parent, children, turns = frames[-1]
        entry = next(children, None)
        if entry is None:
            frames.pop()
            if frames and parent.kind not in _INSIDE_A_TURN:
                outer = frames[-1][2]
                outer[1] = max(outer[1], turns[1])
            continue
        turns[1] += entry.kind == "user"
        begun = turns[0] if parent.kind in UNORDERED else turns[1]
        entry.turn = max(begun, parent.turn)
        if entry.kind in _INSIDE_A_TURN:  # What a sub-agent is first told opens no new turn.
            begun = entry.turn - 1
        if entry.children:
            frames.append((entry, iter(entry.children), [begun, begun]))
