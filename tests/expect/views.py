import pytest

from pytest_agenttrace.errors import AgentTraceError
from pytest_agenttrace.expect.view import TraceView
from tests.support.traces import trace_of


def view_of(*steps, **facts):
    trace = trace_of(*steps, **facts)
    return TraceView(lambda: trace)


def failure(assertion, *args, **options):
    """The message of a plain failure: a verdict on the agent, not an error of the test's."""
    with pytest.raises(AssertionError) as caught:
        assertion(*args, **options)
    assert not isinstance(caught.value, AgentTraceError)
    return str(caught.value)


def first_line(assertion, *args, **options):
    return failure(assertion, *args, **options).splitlines()[0]
