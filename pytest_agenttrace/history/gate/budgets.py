"""The tokens and cost of the runs, against their budgets. Replayed calls count as recorded."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pytest_agenttrace.history.costs import cost_of
from pytest_agenttrace.history.gate.finding import Finding, listed
from pytest_agenttrace.history.run import PaidCall, Run
from pytest_agenttrace.history.setups import as_paid

_OUTSIDE = "outside any trace, such as a judge's, an embedding or a wider fixture's"


def check_budgets(
    runs: Sequence[Run], max_tokens: int | None, max_cost: float | None, max_unknown: int
) -> Iterator[Finding]:
    if max_tokens is None and max_cost is None:
        return
    tokens, cost = 0, 0.0
    unknown: Counter[str] = Counter()
    for call in (call for run in runs for call in _calls(run, unknown)):
        if call.input_tokens is None or call.output_tokens is None:
            unknown[f"no token counts from {call.model}"] += 1
            continue
        tokens += call.input_tokens + call.output_tokens
        if max_cost is not None:
            price = cost_of(call.model, call.input_tokens, call.output_tokens, call.cached_tokens)
            cost += price or 0
            unknown[f"no price for {call.model}"] += price is None
    at_least = "at least " * bool(unknown := +unknown)
    if max_tokens is not None:
        yield _against(f"Tokens: {at_least}{tokens:,}", f"{max_tokens:,}", tokens > max_tokens)
    if max_cost is not None:
        over = round(cost, 9) > max_cost
        yield _against(f"Cost: {at_least}{_dollars(cost)}", _dollars(max_cost), over)
    if unknown:
        yield Finding(
            f"Model calls of unknown usage: {unknown.total():,}, "
            f"and --max-unknown-calls is {max_unknown:,}.",
            listed([f"{why}: {count:,}" for why, count in unknown.items()]),
            holds=unknown.total() > max_unknown,
        )


def _calls(run: Run, unknown: Counter[str]) -> Iterator[PaidCall]:
    """Those that were sent and those replayed. The rest are counted in `unknown`."""
    yield from run.paid_calls
    unknown[_OUTSIDE] += run.unmetered_calls
    replays = []
    for stored in run.traces:
        trace = stored.read()
        unknown["a trace that may lack model calls"] += trace.model_calls_gap is not None
        replays.append([call for call in trace.seen_model_calls if call.replayed])
        yield from map(as_paid, replays[-1])
    for test in run.tests:
        # Each worker replays a shared capture, so those counts do not add up.
        if not any(stored.shared for stored in run.traces_of(test)):
            traced = sum(len(replays[position]) for position in test.traces)
            unknown[_OUTSIDE] += max(test.counts.get("replayed", 0) - traced, 0)


def _against(used: str, budget: str, over: bool) -> Finding:
    return Finding(f"{used}, {'over' if over else 'against'} the budget of {budget}.", holds=over)


def _dollars(amount: float) -> str:
    return (
        f"{amount:,.2f} USD" if amount >= 1 or not amount else f"{amount:.6f}".rstrip("0") + " USD"
    )
