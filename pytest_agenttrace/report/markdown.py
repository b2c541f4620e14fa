"""The gate's findings as Markdown. Text from a run stands only inside fenced code blocks."""

import re
from collections.abc import Sequence

from pytest_agenttrace.history.gate.finding import Finding

_MOST_IN_BLOCKS = 55_000  # Characters. GitHub refuses a comment of more than 65,536.


def markdown(headline: str, findings: Sequence[Finding]) -> str:
    """Each of the findings' details must be one printable line."""
    parts, room = [f"## {headline}"], _MOST_IN_BLOCKS
    for finding in findings:
        # Two hyphens may be set as a dash, and an underscore as emphasis.
        sentence = re.sub(r"--[\w-]+|\.?\w+_\w+", r"`\g<0>`", finding.sentence)
        parts.append(f"**Held:** {sentence}" if finding.holds else sentence)
        if finding.details:
            block = _fenced("\n".join(finding.details))
            room -= len(block)
            parts.append(block if room >= 0 else "The details are in the command's output.")
    return "\n\n".join(parts) + "\n"


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}text\n{text}\n{fence}"
