import json
from dataclasses import replace

import pytest

from pytest_agenttrace.diff.baseline import Baseline
from pytest_agenttrace.errors import FileError
from pytest_agenttrace.trace.evidence import Missing
from pytest_agenttrace.trace.form import from_json, to_json
from tests.diff.runs import run_of, talks
from tests.support.traces import did, trace_of

# Projects commit this text, so every later release must read it.
FORMAT_1 = """\
{
  "format": 1,
  "pinned": false,
  "runs": [
    {
      "outcome": "answer",
      "handoffs": [],
      "steps": [
        {"depth": 0, "kind": "round", "user": "Help me."},
          {"depth": 1, "kind": "call", "name": "get", "args": {"id": 7}, "result": "ok", "error": null},
        {"depth": 0, "kind": "round", "says": "Done."}
      ]
    }
  ]
}
"""  # noqa: E501


@pytest.fixture
def path(tmp_path):
    return tmp_path / "test_a.trace.json"


def save(path, *traces, update=False, pin=False, rerecorded=False, **options):
    baseline = Baseline(path, update=update, **options)
    if pin:
        baseline.approved()
    return baseline.save(*traces, rerecorded=rerecorded)


def names(path):
    return [trace.tool_names for trace in Baseline(path, update=False).traces]


def test_the_file_holds_behaviour_and_nothing_else(path):
    call = replace(did("get", id=7), id="call_1", started=0.3, maybe_duration=Missing("Our words"))
    assert save(path, trace_of(call))
    assert path.read_text() == FORMAT_1


@pytest.mark.parametrize(
    "content",
    [FORMAT_1, "\ufeff" + FORMAT_1.replace("\n", "\r\n"), json.dumps(json.loads(FORMAT_1))],
    ids=["as written", "BOM and CRLF", "reformatted"],
)
def test_a_stored_file_is_read_and_left_alone(path, content):
    path.write_bytes(content.encode())
    baseline = Baseline(path, update=True)
    assert (baseline.trace.input, baseline.trace.output) == ("Help me.", "Done.")
    assert baseline.trace.calls[0].round == 1
    assert baseline.is_current(trace_of(did("get", id=7)))
    assert not baseline.is_current(trace_of(did("get", id=True)))
    assert not baseline.save(trace_of(did("get", id=7)))


@pytest.mark.parametrize("update", [False, True])
@pytest.mark.parametrize(
    ("first", "second"),
    [
        (trace_of(["a", "b"]), trace_of(["b", "a"])),
        (trace_of(did("a", x=1, y=2)), trace_of(did("a", y=2, x=1))),
        (trace_of(did("now", result={"at": "9:00"})), trace_of(did("now", result={"at": "9:01"}))),
        (trace_of(did("a", error="OSError: job 1")), trace_of(did("a", error="OSError: job 2"))),
        (talks("abba", overlap=True), talks("bbaa", overlap=False)),
    ],
    ids=["parallel calls", "argument order", "clock", "id in an error", "concurrent agents"],
)
def test_chance_differences_do_not_rewrite_it(path, first, second, update):
    save(path, first)
    assert not save(path, second, update=update)


@pytest.mark.parametrize(
    "later",
    [
        trace_of(did("a", x=1)),
        trace_of(did("a", result=["ok"])),
        trace_of(did("a", error="OSError: no")),
        trace_of("a", answer="Other."),
    ],
)
def test_a_change_of_behaviour_rewrites_it(path, later):
    save(path, trace_of("a"))
    assert save(path, later)
    assert Baseline(path, update=False).is_current(later)


def test_results_follow_a_new_recording_except_those_of_volatile_tools(path):
    def run(time, price):
        return trace_of(did("now", result=time), did("price", result=price))

    options = {"volatile_tools": ["now"], "rerecorded": True}
    save(path, run("9:00", "5"), **options)
    assert "9:00" not in path.read_text()
    assert not save(path, run("9:01", "5"), **options)
    assert save(path, run("9:02", "6"), **options)


def test_a_retried_model_call_leaves_no_mark(path):
    asked, answered = trace_of(did("get", id=7)).roots
    refused = replace(asked, children=(), error="429 req_123")
    run = trace_of()
    save(path, replace(run, roots=(refused, refused, replace(asked, user_input=None), answered)))
    assert path.read_text() == FORMAT_1


def test_a_pinned_baseline_changes_only_under_update_and_stays_pinned(path):
    assert not save(path, trace_of("a"), pin=True)
    assert not path.exists()
    assert save(path, trace_of("a"), pin=True, update=True)
    assert not save(path, trace_of("b"))
    assert save(path, trace_of("c"), update=True)
    assert not save(path, trace_of("d"))
    assert names(path) == [["c"]]


def test_pinning_an_existing_baseline_keeps_its_run(path):
    save(path, trace_of("a"))
    assert save(path, trace_of("b"), pin=True)
    assert not save(path, trace_of("c"))
    assert names(path) == [["a"]]


def test_several_runs_are_kept_once_each_in_a_steady_order(path):
    a, b = trace_of("a"), trace_of("b", "c")
    save(path, a, b, trace_of("a", answer="Other."), pin=True, update=True)
    assert names(path) == [["a"], ["b", "c"]]
    assert not save(path, b, a, update=True)
    assert Baseline(path, update=False).nearest(trace_of("b")).tool_names == ["b", "c"]
    assert not save(path, b, update=True)
    assert save(path, b, b, update=True)
    assert names(path) == [["b", "c"]]


def test_a_renamed_test_inherits_its_pinned_baseline(path, tmp_path):
    earlier = tmp_path / "earlier.json"
    save(earlier, trace_of("a"), pin=True, update=True)
    assert save(path, trace_of("b"), inherited=lambda: earlier)
    assert path.read_bytes() == earlier.read_bytes()


def test_a_run_from_another_process_is_stored_alike(path):
    run = talks("abba", overlap=True)
    save(path, run)
    assert Baseline(path, update=False).is_current(from_json(to_json(run)))


def test_a_newly_known_secret_is_taken_out(path, secrets):
    run = trace_of(did("a", x="card-1", result="card-2"))
    save(path, run)
    secrets("card-2")
    assert save(path, run)
    secrets(r"card-\d")
    assert save(path, run)
    assert "card-" not in path.read_text()


def test_a_run_with_no_steps_is_valid_json(path):
    save(path, run_of())
    assert names(path) == [[]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "not valid JSON"),
        ("<<<<<<< HEAD\n" + FORMAT_1, "conflict markers"),
        (FORMAT_1.replace('"format": 1', '"format": 2'), "Upgrade"),
        ('{"format": 1, "pinned": true, "runs": []}', "needs `pinned` and `runs`"),
        (FORMAT_1.replace('"name": "get", ', ""), "'name' is missing"),
        (FORMAT_1.replace('"depth": 1', '"depth": 3'), "step 2 has no parent"),
        (FORMAT_1.replace('{"id": 7}', "[7]"), "'args' in step 2 has the wrong type"),
    ],
)
def test_a_damaged_file_is_named_and_never_overwritten(path, content, cause):
    path.write_text(content)
    with pytest.raises(FileError, match=f"test_a.trace.json.*{cause}"):
        save(path, trace_of("a"))
    assert path.read_text() == content
