from dataclasses import replace

from pytest_agenttrace.trace.messages import ModelRequest


def prompted(trace, **request):
    """The trace, with its first round's request known: `prompted(trace, system="Be brief.")`."""
    first, *rest = trace.roots
    return replace(trace, roots=(replace(first, request=ModelRequest(**request)), *rest))
