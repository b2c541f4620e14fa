"""One page about a run: what changed, what the tests cover, and where the figures are heading."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from pytest_agenttrace.coverage.measure import Coverage
from pytest_agenttrace.history.comparison import Comparison, cases_of, compare_runs
from pytest_agenttrace.history.drift import Drift
from pytest_agenttrace.history.run import FAILING, NOT_RUN, Run
from pytest_agenttrace.history.series import Point
from pytest_agenttrace.history.trials.summary import Trials
from pytest_agenttrace.report.html.findings import BaselineOf, Finding, findings, grouped
from pytest_agenttrace.report.html.panel import panel
from pytest_agenttrace.report.html.rendering import render
from pytest_agenttrace.report.html.setups import setup_lines
from pytest_agenttrace.report.html.trends import Trends
from pytest_agenttrace.report.tally import tally_text

# Past these a test is listed without its trace, so that the page stays quick to open.
_MOST_PANELS_IN_A_GROUP = 5
_MOST_GROUPS_WITH_PANELS = 100


@dataclass(frozen=True)
class Page:
    """`runs` and `earlier` may each be several shards. `earlier` may be empty."""

    runs: Sequence[Run]
    earlier: Sequence[Run]
    baseline_of: BaselineOf
    coverage: Coverage
    points: Sequence[Point]
    drift: Drift | None
    warnings: Sequence[str]

    def html(self) -> str:
        comparison = compare_runs(self.earlier, self.runs)
        found = list(findings(comparison, self.baseline_of))
        outcomes = self._outcomes()
        counts = Counter(outcomes.values())
        return render(
            "report.html",
            page=self,
            counts=counts,
            failed=sum(counts[outcome] for outcome in FAILING),
            not_run=counts[NOT_RUN],
            problems=list(dict.fromkeys(self._problems())),
            changed=grouped([one for one in found if one.changed]),
            failing=grouped([one for one in found if not one.changed]),
            compared=len(comparison.both),
            tally=tally_text(comparison.tally()),
            setups=[(one, n, list(setup_lines(one))) for one, n in comparison.setup_changes()],
            lists=self._lists(comparison, outcomes),
            trends=Trends(self.points),
            panel=_panel,
            most_panels=_MOST_PANELS_IN_A_GROUP,
            most_groups=_MOST_GROUPS_WITH_PANELS,
        )

    def _outcomes(self) -> dict[str, str]:
        """A test that was left to a shard which is not here counts as not run."""
        outcomes = {name: NOT_RUN for run in self.runs for name in run.other_shards}
        outcomes |= {test.id: test.outcome for run in self.runs for test in run.tests}
        return outcomes | {name: case.test.outcome for name, case in cases_of(self.runs).items()}

    def _problems(self) -> Iterator[str]:
        yield from self.warnings
        for run in self.runs:
            yield from (
                f"{file} was not collected: {why}" for file, why in run.collection_errors.items()
            )
            yield from run.notices
            if run.info.exit_status and not any(test.outcome in FAILING for test in run.tests):
                yield f"pytest exited with {run.info.exit_status} in run {run.info.id[:8]}."

    def _lists(self, comparison: Comparison, outcomes: dict[str, str]) -> dict[str, list[str]]:
        return {
            "Not run": [name for name, outcome in outcomes.items() if outcome == NOT_RUN],
            "Passed, but not every time": list(self._unsteady()),
            "Not all calls were recorded, so a change may not show": comparison.in_doubt,
            "New": [case.test.id for case in comparison.added if self.earlier],
            "Ran only in the earlier run": [case.test.id for case in comparison.removed],
            "Renamed": comparison.renames,
        }

    def _unsteady(self) -> Iterator[str]:
        for name, case in cases_of(self.runs).items():
            test = case.test
            trials = Trials.among(test.extras)
            if test.outcome == "passed" and trials and trials.passed < trials.ran:
                yield f"{name} ({trials.passed} of {trials.ran} trials)"
            elif test.outcome == "passed" and test.reruns:
                yield f"{name} (at attempt {test.reruns + 1})"


def _panel(finding: Finding) -> Markup:
    before = "Earlier run" if finding.was else "Baseline"
    return panel(finding.traces, finding.test.extras, before=before, folded=True)
