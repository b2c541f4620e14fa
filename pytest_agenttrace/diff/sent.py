"""The first difference in what the model was sent, between a recording and a later run."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pytest_agenttrace.diff.arguments import same_value
from pytest_agenttrace.diff.setups import Difference, Setups
from pytest_agenttrace.diff.transcripts import Said, Transcript, Transcripts, steps
from pytest_agenttrace.diff.values import ABSENT
from pytest_agenttrace.settings import Settings
from pytest_agenttrace.trace.messages import ModelRequest
from pytest_agenttrace.trace.values import parse_container


@dataclass(frozen=True, slots=True)
class Divergence:
    """How the request at `position` differs from the recorded one at `nearest`.

    `replied_differently` means that the two conversations part at a reply of the model's own.
    """

    position: int
    nearest: int
    differences: list[Difference]
    replied_differently: bool = False


class Recording:
    def __init__(self, requests: Sequence[ModelRequest], settings: Settings) -> None:
        self._requests = requests
        self._transcripts, self._setups = Transcripts(settings), Setups(settings)
        self._positions: defaultdict[Transcript, list[int]] = defaultdict(list)
        for position, request in enumerate(requests):
            self._positions[self._transcripts.of(request)].append(position)

    def twin_of(self, request: ModelRequest, position: int) -> Divergence | None:
        """A recorded request that differs from this one in layout at most."""
        for candidate in self._positions.get(self._transcripts.of(request), ()):
            differences = self._setups.differences(self._requests[candidate], request)
            if all(difference.slight for difference in differences):
                return Divergence(position, candidate, differences)
        return None

    def nearest(self, request: ModelRequest, position: int, unused: Collection[int]) -> Divergence:
        transcript = self._transcripts.of(request)
        shared = self._transcripts.shared_with(transcript)

        def distance(candidate: int) -> tuple[int, ...]:
            recorded = self._requests[candidate]
            theirs = self._transcripts.of(recorded)
            return (
                -shared[theirs],
                candidate not in unused,
                theirs.length != transcript.length,
                len(self._setups.differences(recorded, request)),
                abs(candidate - position),
            )

        nearest = min(range(len(self._requests)), key=distance)
        theirs = self._transcripts.of(self._requests[nearest])
        old, new = (_said_at(side, shared[theirs]) for side in (theirs, transcript))
        replied = new is not None and new.role == "assistant" and (not old or old.role == new.role)
        differences = list(self._setups.differences(self._requests[nearest], request))
        if (old or new) and not replied:
            differences.append(_message_difference(old, new))
        differences.sort(key=lambda difference: difference.slight)
        return Divergence(position, nearest, differences, replied)


def first_difference(
    before: Sequence[ModelRequest], after: Sequence[ModelRequest], settings: Settings | None = None
) -> Divergence | None:
    """None if the requests are the same up to where the model itself replied differently.

    A change of layout alone is reported only if there is no other.
    """
    if not before:
        return None
    recording = Recording(before, settings or Settings())
    unused, slight = set(range(len(before))), None
    for position, request in enumerate(after):
        twin = recording.twin_of(request, position)
        if twin is None:
            found = recording.nearest(request, position, unused)
            return slight if found.replied_differently else found
        unused.discard(twin.nearest)
        slight = slight or (twin if twin.differences else None)
    return slight


def _said_at(transcript: Transcript, index: int) -> Said | None:
    return steps(transcript)[index].last if index < transcript.length else None


def _message_difference(old: Said | None, new: Said | None) -> Difference:
    if old and new and (old.role, old.tool) != (new.role, new.tool):
        old, new = (old, None) if new.role == "assistant" else (None, new)
    said = new or old
    assert said is not None
    before, after = (side.text if side else ABSENT for side in (old, new))
    if said.role != "tool":
        return Difference("message", f"{said.role} message", before, after)
    subject = f"result of {said.tool}" if said.tool else "tool result"
    if old and new:
        values = parse_container(old.text), parse_container(new.text)
        if not same_value(*values):
            before, after = values
    return Difference("result", subject, before, after, said.tool or "")
