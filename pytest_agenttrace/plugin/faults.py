"""Faults: errors that leave a test without a verdict, and so fail it whatever it expected."""

from types import TracebackType
from typing import TYPE_CHECKING, Any

import pytest

from pytest_agenttrace.errors import AgentTraceError, RunStopped

if TYPE_CHECKING:
    from pytest_agenttrace.plugin.attempt import Attempt

_FAULTS = (AgentTraceError, RunStopped)


def is_fault(error: BaseException | None) -> bool:
    """Frameworks wrap what a tool raises, and task groups bundle it."""
    seen = set()
    while error is not None and id(error) not in seen:
        if isinstance(error, _FAULTS):
            return True
        if isinstance(error, BaseExceptionGroup) and error.subgroup(_FAULTS):
            return True
        seen.add(id(error))
        error = error.__cause__
    return False


def fail_despite_xfail(
    report: pytest.TestReport, raised: pytest.ExceptionInfo[BaseException]
) -> None:
    if hasattr(report, "wasxfail") and is_fault(raised.value):
        _fail(report)


def fail_despite_expected_failure(item: Any) -> None:
    """unittest's own `xfail`. pytest drops what such a test raised before it makes a report."""
    if excuse := getattr(type(item), "addExpectedFailure", None):

        def excuse_unless_fault(case: object, raised: Any, *reason: object) -> None:
            if is_fault(raised[1]):
                item.addError(case, raised)
            else:
                excuse(item, case, raised, *reason)

        item.addExpectedFailure = excuse_unless_fault


def unittest_endings(item: pytest.Item) -> list[object]:
    """What a unittest case raised. pytest reports the first in place of anything that we raise."""
    return getattr(item, "_excinfo", None) or []


def fail_fixture(definition: pytest.FixtureDef[Any], request: Any, fault: BaseException) -> None:
    """As pytest does for an `Exception`: the fixture is failed until its scope ends."""
    definition.cached_result = None, definition.cache_key(request), (fault, fault.__traceback__)


def fail_with(report: pytest.TestReport, error: BaseException) -> None:
    """Fail a phase that is already over, keeping whatever had failed it before."""
    if isinstance(error, _FAULTS):
        text = f"{type(error).__name__}: {error}"
    else:
        text = f"pytest-agenttrace failed:\n{pytest.ExceptionInfo.from_exception(error).getrepr()}"
    fail_with_text(report, text)


def fail_with_text(report: pytest.TestReport, text: str) -> None:
    from pytest_agenttrace.redaction import redact

    if not report.failed:
        report.longrepr = None
    append(report, redact(text))
    _fail(report)


def append(report: pytest.TestReport, text: str) -> None:
    """Add to the failure itself: unlike captured output, that shows everywhere, in JUnit too."""
    if add_section := getattr(report.longrepr, "addsection", None):
        add_section("agenttrace", text)
    else:
        report.longrepr = f"{report.longrepr}\n\n{text}" if report.longrepr else text


def _fail(report: pytest.TestReport) -> None:
    report.outcome = "failed"
    report.__dict__.pop("wasxfail", None)


def raise_new_fault(attempt: "Attempt | None", *, instead_of: BaseException | None = None) -> None:
    """A fault takes the place of whatever the test made of it: a pass, a skip or an error."""
    __tracebackhide__ = True
    if isinstance(instead_of, KeyboardInterrupt | pytest.exit.Exception):
        return
    if attempt and attempt.runs and (fault := attempt.new_fault()):
        raise fault.with_traceback(_users_frames(fault.__traceback__)) from None


def _users_frames(traceback: TracebackType | None) -> TracebackType | None:
    """A miss is raised under dozens of SDK frames, none of which has anything to do with it."""
    import sysconfig

    libraries = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    entries = []
    while traceback is not None:
        frame = traceback.tb_frame
        ours = frame.f_globals.get("__name__", "").startswith("pytest_agenttrace.")
        if not ours and not frame.f_code.co_filename.startswith(libraries):
            entries.append(traceback)
        traceback = traceback.tb_next
    for entry in reversed(entries):
        traceback = TracebackType(traceback, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return traceback
