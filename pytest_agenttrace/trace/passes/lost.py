"""Model calls whose spans never arrived, which a later request gives away by quoting them."""

from collections import Counter

from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.passes.drafts import Call, Round
from pytest_agenttrace.trace.passes.handoffs import TRANSFERS


def lost_round(rounds: list[Round], calls: list[Call], *, with_calls: bool) -> Missing | None:
    """`with_calls` looks only for one whose tool calls have no spans either."""
    ran = Counter(call.name for call in calls if call.asked is None)
    for round_ in rounds:
        # Supervisors write transfers into the history themselves.
        quoted = Counter(name for name in round_.unexplained if not name.startswith(TRANSFERS))
        # The wire misses no call. With no other sign, a request's history was loaded beforehand.
        if not round_.layers[0].from_wire and (round_.resumes or quoted.keys() & ran.keys()):
            names = quoted - ran if with_calls else quoted
            if names:
                return Missing(
                    f"Round {round_.number} answers a call to {next(iter(names))} that no model "
                    "call in the trace asked for, so spans are missing. Export all of the run's."
                )
        if round_.reply is None:
            break  # A hidden reply may have asked for anything.
    return None
