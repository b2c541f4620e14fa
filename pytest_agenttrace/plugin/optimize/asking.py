"""The rewriting model. Its replies are budgeted, kept and replayed like the agent's."""

from pytest_agenttrace.judge.models import Model
from pytest_agenttrace.judge.verdict import JudgeError
from pytest_agenttrace.optimize.ledger import Ledger
from pytest_agenttrace.optimize.replies import reply_name
from pytest_agenttrace.optimize.rollout import SearchStopped
from pytest_agenttrace.plugin.optimize.stage import OutOfCalls, Stage
from pytest_agenttrace.replay.exchange import Exchange, Reply, Request, Target
from pytest_agenttrace.replay.matching import Keys
from pytest_agenttrace.replay.values import parse, spell

_TARGET = Target("optimizer", "")


def ask(stage: Stage, ledger: Ledger, model: Model, prompt: str) -> str:
    ledger.check()
    replies = stage.replies
    body = {"model": model.name, "system": "", "prompt": prompt, "temperature": 0}
    request = Request(_TARGET, body)
    name = reply_name(Keys(replies.settings), request, 0)
    exchange = replies.find(name, request, 0)
    if exchange is None:
        if replies.mode == "replay":
            raise SearchStopped("fatal", replies.miss)
        try:
            stage.budget(ledger.ceiling).spend()
            answer = model.send(body)
        except OutOfCalls:
            raise ledger.exhausted() from None
        except JudgeError as error:
            raise SearchStopped("outage", str(error)) from None
        exchange = Exchange(request, _TARGET.digest(spell(body)), Reply(200, {}, spell(answer)))
        replies.keep(name, exchange)
    ledger.charge([name])
    return str(parse(exchange.reply.body)["text"])
