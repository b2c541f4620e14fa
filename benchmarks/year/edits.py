"""A deploy is a few edits to a copy of `project/`."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

Edit = Callable[[Path], object]
PROMPT, AGENT, TOOLS = "shop/prompt.md", "shop/agent.py", "shop/tools.py"


@dataclass(frozen=True)
class Deploy:
    """`culprit` is the tool whose calls a regression changes. A harmless deploy has none."""

    title: str
    edits: tuple[Edit, ...]
    culprit: str | None = None


def rewrite(name: str, change: Callable[[str], str]) -> Edit:
    def edit(project: Path) -> None:
        before = (project / name).read_text(encoding="utf-8")
        if (after := change(before)) == before:
            raise ValueError(f"An edit leaves {name} as it was.")
        (project / name).write_text(after, encoding="utf-8")

    return edit


def swap(name: str, old: str, new: str) -> Edit:
    return rewrite(name, lambda text: text.replace(old, new))


def move(old: str, new: str) -> Edit:
    return lambda project: (project / old).rename(project / new)


def told(rule: str) -> Edit:
    return rewrite(PROMPT, lambda text: f"{text}- {rule}\n")


def release(name: str) -> Edit:
    """The agent asks for another model."""
    return swap(AGENT, 'MODEL = "scripted-', f'MODEL = "scripted-{name}-')


def reacts(old: str, new: str) -> Edit:
    """How the scripted model behaves after the deploy's other edit."""
    return swap("scripted_model.py", old, new)
