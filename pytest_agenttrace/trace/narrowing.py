"""Cutting a tree down to one agent or one turn."""

from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from typing import TypeVar

from pytest_agenttrace.trace.nodes import AgentRun, ModelCall, Node, walk

N = TypeVar("N", bound=Node)


def top_rounds(nodes: Iterable[Node]) -> list[ModelCall]:
    """The model calls that are not inside a tool, in the order they began."""
    rounds: list[ModelCall] = []
    for node in nodes:
        if isinstance(node, ModelCall):
            rounds.append(node)
        elif isinstance(node, AgentRun):
            rounds += top_rounds(node.children)
    return sorted(rounds, key=lambda node: node.round)


def own_work(node: N) -> N:
    kept = [own_work(child) for child in node.children if not isinstance(child, AgentRun)]
    return replace(node, children=tuple(kept))


def split_turns(nodes: Iterable[Node]) -> list[tuple[Node, ...]]:
    """An agent whose run spans several turns appears in each, with that turn's part of its work."""
    turns: list[list[Node]] = [[]]
    has_round = False
    for piece in (piece for node in nodes for piece in _pieces(node)):
        rounds = top_rounds([piece])
        if rounds and has_round and rounds[0].user_input is not None:
            turns.append([])
        has_round = has_round or bool(rounds)
        turns[-1].append(piece)
    return [tuple(turn) for turn in turns if turn]


def share_handoffs(
    handoffs: Iterable[tuple[str, str]], turns: list[tuple[Node, ...]]
) -> list[list[tuple[str, str]]]:
    """Each goes to the next turn in which its giver ran and then its receiver, or to the last."""
    left = deque(handoffs)
    shares: list[list[tuple[str, str]]] = []
    for turn in turns:
        shares.append([])
        ran = [node.name for node in walk(turn) if isinstance(node, AgentRun)]
        last_run = {name: index for index, name in enumerate(ran)}
        for index, name in enumerate(ran):
            if left and left[0][0] == name and last_run.get(left[0][1], -1) > index:
                shares[-1].append(left.popleft())
    shares[-1] += left
    return shares


def _pieces(node: Node) -> list[Node]:
    if not isinstance(node, AgentRun) or not node.children:
        return [node]
    return [replace(node, children=turn) for turn in split_turns(node.children)]
