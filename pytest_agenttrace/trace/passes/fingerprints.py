"""Numbers that stand for conversations, so that no pass compares them message by message."""

from collections.abc import Iterator

from pytest_agenttrace.trace.messages import Message, ModelRequest


class Fingerprints:
    def __init__(self) -> None:
        # For each request: the fingerprint before each message of its own, then after the last.
        self._steps: dict[ModelRequest, list[int]] = {}

    def of(self, request: ModelRequest) -> int:
        unread = []
        link: ModelRequest | None = request
        while link is not None and link not in self._steps:
            unread.append(link)
            link = link.earlier
        for link in reversed(unread):
            steps = [self._steps[link.earlier][-1] if link.earlier else 0]
            for message in link.messages:
                steps.append(hash((steps[-1], message)))
            self._steps[link] = steps
        return self._steps[request][-1]

    def backwards(self, request: ModelRequest) -> Iterator[tuple[Message, int]]:
        """Each message from the last, with the fingerprint of all that comes before it."""
        self.of(request)
        link: ModelRequest | None = request
        while link is not None:
            steps = self._steps[link]
            for index in reversed(range(len(link.messages))):
                yield link.messages[index], steps[index]
            link = link.earlier
