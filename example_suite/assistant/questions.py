"""The 30 questions in questions.toml."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Question:
    id: str
    kind: str
    text: str
    tools: list[str]
    says: str
    ideal: str


_TABLES = tomllib.loads(Path(__file__).with_name("questions.toml").read_text(encoding="utf-8"))
QUESTIONS = {name: Question(name, **table) for name, table in _TABLES.items()}
