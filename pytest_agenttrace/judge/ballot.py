"""Putting one question about a run to a judge, and collecting its votes."""

from collections.abc import Callable
from dataclasses import dataclass

from pytest_agenttrace.judge.brief import Question
from pytest_agenttrace.judge.checks import FactChecks
from pytest_agenttrace.judge.models import Json, Model
from pytest_agenttrace.judge.replies import read_vote, unusable
from pytest_agenttrace.judge.verdict import JudgeError, Vote

# The recorded reply to a request, or else that of the function, which sends it.
Ask = Callable[[Json, Callable[[], Json]], Json]

CHECK_ROUNDS = 3
_CALLS_A_ROUND = 8
# Further votes at temperature 0 would only repeat the first.
_LATER_VOTES_TEMPERATURE = 0.7


@dataclass
class Ballot:
    model: Model
    ask: Ask
    checks: FactChecks
    number: int

    def vote(self, question: Question) -> Vote:
        """Each round is one fresh message, so no provider's call ids or thinking need carrying."""
        __tracebackhide__ = True
        for _ in range(CHECK_ROUNDS if self.checks.schemas else 0):
            # Not every server can offer tools and hold a reply to a schema at the same time.
            reply = self._send(question, {"tools": self.checks.schemas})
            if not reply["calls"]:
                try:
                    return read_vote(reply["text"], question.scale, question.run)
                except JudgeError:
                    break
            for name, arguments in reply["calls"][:_CALLS_A_ROUND]:
                question = question.followed_by(
                    f"\nYou checked: {self.checks.run(name, arguments)}"
                )
        reply = self._send(question, {"schema": question.scale.schema()})
        return read_vote(reply["text"], question.scale, question.run)

    def _send(self, question: Question, form: Json) -> Json:
        __tracebackhide__ = True
        request = {
            "model": self.model.name,
            "vote": self.number,
            "temperature": 0 if self.number == 1 else _LATER_VOTES_TEMPERATURE,
            "system": question.system,
            "prompt": question.prompt,
            **form,
        }

        def send() -> Json:
            __tracebackhide__ = True
            reply = self.model.send(request)
            # Raising here keeps a useless reply out of the cassette, so a rerun asks again.
            if "schema" in form:
                if reply["calls"]:
                    raise unusable("it asked for a tool when a verdict was due", str(reply))
                read_vote(reply["text"], question.scale, question.run)
            return reply

        return self.ask(request | {"prompt": question.recorded_as}, send)
