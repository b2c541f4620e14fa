"""Spans that record for a test where the application's set-up would record nothing."""

import random
from collections.abc import Mapping
from typing import Any

from opentelemetry import trace
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import Span
from opentelemetry.sdk.util.instrumentation import InstrumentationScope

from pytest_agenttrace.recording import lineage

_PASSED_ON = ("kind", "attributes", "record_exception", "set_status_on_exception")

# Not the shared generator: tests seed that one, and agents draw from it.
_ids = random.Random()


class StandIn(Span):
    """Reaches no processor, and shows propagators and samplers the silent span that it replaces."""

    def __init__(
        self,
        silent: trace.Span,
        parent: trace.Span,
        scope: InstrumentationScope | None,
        options: Mapping[str, Any],
    ) -> None:
        above = lineage.identity(parent)
        trace_id = above.trace_id if above else _ids.getrandbits(128) | 1
        super().__init__(
            name=options["name"],
            context=trace.SpanContext(trace_id, _ids.getrandbits(64) | 1, is_remote=False),
            parent=above,
            resource=Resource.get_empty(),
            instrumentation_scope=scope,
            **{name: options[name] for name in _PASSED_ON if name in options},
        )
        self._shown = silent.get_span_context()
        self.start(options.get("start_time"))

    def get_span_context(self) -> trace.SpanContext:
        return self._shown
