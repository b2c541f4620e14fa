"""A prompt with its formatting taken out, so that re-wrapping it changes no replay key.

Only white space at the ends of lines is touched. A line break that may mean something stays:
the worst that can come of keeping one is a live call.
"""

import bisect
import functools
import itertools
import re
import textwrap
from collections.abc import Iterator

_CODE_INDENT = 4
# Nobody wraps text as narrowly as this, so a shorter line was ended on purpose.
_NARROWEST_WRAP = 17

_FENCE = re.compile(r"^[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(`{3,}(?!.*`)|~{3,})", re.MULTILINE)
_OPENING = re.compile(
    r"""(?P<ticks>`+) | \"\"\" | ''' | <pre\b | <code\b | [“„«「]
    | (?<!\d)" | (?<![\w.,)\]}])['‘]""",
    re.VERBOSE,
)
_CLOSING = {
    '"': r'(?<!\\)"(?!\w)',
    "'": r"(?<!\\)'(?!\w)",
    "‘": r"’(?!\w)",
    "“": "”",
    "„": "[“”]",
    "«": "»",
    "「": "」",
    "<pre": "</pre>",
    "<code": "</code>",
}
_PHRASE = re.compile(r"""["'“„«‘]\w""")

_ITEM = re.compile(r"(?:[-*+•–]|\(?(?:\d+(?:\.\d+)*|[a-zA-Z]|[ivx]+)[.)])(?: +|$)")
_LABEL = re.compile(r"\**(?:[A-Z][\w-]*(?: \w+){0,2}|[\w.-]+(?: \([^()]*\))?)\**:\**(?: |$)")
_SENTENCE_START = re.compile(r"[A-Z][a-z']*,? [a-z]")
_NOT_PROSE = re.compile(
    r"""
      ^(?: [#>|<}\]] | \$[ ] | // | [{\[](?![\w ]+[}\]]) | [\W_]+$ )  # heading, quote, tag, rule...
    | ^\*\*[^*]+\*\*$ | ^\[[^\]]*\]$                             # bold or bracketed heading
    | [{\[(\\>]$ | \w\([^()]*\);?$                               # code
    | \s[-+*/:!=<>]?=\s | ^\w+=\S+$
    | \| | \t | \S[ ]{3,}\S | ,[^\W\d] | [^\d\s],\d              # columns
    """,
    re.VERBOSE,
)
_INLINE_CODE = re.compile(r"`[^`]*`")
_CLAUSE_END = re.compile(r"""[.!?;,][)"'”’*]*$""")
_BROKEN_AT_HYPHEN = re.compile(r"[^\W\d]- (?!(?:and|or|to)(?: |$))[^\W\d]")
_FLUSH_WRAPPED_ITEM = re.compile(r"^(?:[-*+]|\d+[.)]) .*[\w,]\n[a-z]", re.MULTILINE)


@functools.lru_cache(maxsize=4096)
def normalise(text: str) -> str:
    lines = _dedent(re.split(r"\r\n|\r|\n", text))
    text = "\n".join(lines)
    verbatim = _verbatim_breaks(text, lines)
    flush_items = bool(_FLUSH_WRAPPED_ITEM.search(text))
    runs = itertools.groupby(
        ((line, number in verbatim) for number, line in enumerate(lines)),
        key=lambda line: line[1] or bool(line[0].strip(" \t")),
    )
    return "\n\n".join("\n".join(_unwrap(list(run), flush_items)) for full, run in runs if full)


def _dedent(lines: list[str]) -> list[str]:
    first, rest = lines[0], lines[1:]
    filled = [line for line in lines if line.strip(" \t")]
    if not filled:
        return [""]
    if len(filled) > 1 and _opens_docstring(first, rest):
        return [first, *_without_margin(rest)]
    return _without_margin(lines)


def _opens_docstring(first: str, rest: list[str]) -> bool:
    """A string literal's first line follows its quotes, so it lacks the indent of the rest."""
    if not first[:1].isalpha() or _ITEM.match(first) or _NOT_PROSE.search(first):
        return False
    margin = _margin(rest)
    if len(margin) < _CODE_INDENT or first.rstrip().endswith(":"):
        return False
    second = rest[0].removeprefix(margin)
    return rest[-1] == margin or (second[:1].isalpha() and not _ITEM.match(second))


def _margin(lines: list[str]) -> str:
    marked = "\n".join(line[: _indent(line)] + "x" for line in lines if line.strip(" \t"))
    return marked[: marked.find("x") - textwrap.dedent(marked).find("x")]


def _without_margin(lines: list[str]) -> list[str]:
    # textwrap.dedent would also empty the blank lines inside code.
    margin = _margin(lines)
    return [line[len(margin) :] for line in lines]


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip(" \t"))


def _verbatim_breaks(text: str, lines: list[str]) -> set[int]:
    """The numbers of the lines that end inside a code fence or a quotation."""
    ends = [end - 1 for end in itertools.accumulate(len(line) + 1 for line in lines)]
    spans = [
        (text[start:end], range(bisect.bisect_left(ends, start), bisect.bisect_left(ends, end)))
        for start, end in _quoted_spans(text)
    ]
    verbatim = {number for _, numbers in spans for number in numbers}
    if not verbatim:
        return verbatim
    # An editor wraps a quoted phrase like any other words, and at the same width.
    outside = (number for number in range(len(lines) - 1) if number not in verbatim)
    widths = {width for number in outside for width in _wrap_widths(lines, number)}
    for quoted, numbers in spans:
        at_margin = (not widths.isdisjoint(_wrap_widths(lines, number)) for number in numbers)
        if _PHRASE.match(quoted) and all(at_margin):
            verbatim.difference_update(numbers)
    return verbatim


def _wrap_widths(lines: list[str], number: int) -> range:
    """The margins that would force the break after this line, if it falls within a clause."""
    above, below = lines[number].rstrip(" \t"), lines[number + 1].split(maxsplit=1)
    if not (below and above[-1:].isalnum() and _is_prose(above.strip())) or _ITEM.match(below[0]):
        return range(0)
    return range(max(len(above), 2 * _NARROWEST_WRAP), len(above) + 1 + len(below[0]))


def _quoted_spans(text: str) -> Iterator[tuple[int, int]]:
    position = 0
    while fence := _FENCE.search(text, position):
        yield from _quotations(text, position, fence.start())
        closing = re.compile(rf"\n[ \t]*{fence[1]}+[ \t]*$", re.MULTILINE).search(text, fence.end())
        position = closing.end() if closing else len(text)
        yield fence.start(), position
    yield from _quotations(text, position, len(text))


def _quotations(text: str, position: int, end: int) -> Iterator[tuple[int, int]]:
    unclosed: set[str] = set()
    while opening := _OPENING.search(text, position, end):
        mark, position = opening[0], opening.end()
        if mark in unclosed:
            continue
        pattern = f"(?<!`){mark}(?!`)" if opening["ticks"] else _CLOSING.get(mark, mark)
        if closing := re.compile(pattern).search(text, position, end):
            position = closing.end()
            yield opening.start(), position
        else:
            unclosed.add(mark)


def _unwrap(run: list[tuple[str, bool]], flush_items: bool) -> Iterator[str]:
    """The lines between two blank ones, with each paragraph and list item on one line."""
    lines = [line if verbatim else line.rstrip(" \t") for line, verbatim in run]
    width = max(map(len, lines))
    pieces = [lines[0]]
    first = lines[0]
    for (above, line), (_, verbatim) in zip(itertools.pairwise(lines), run, strict=False):
        if verbatim or not _is_wrapped(first, above, line, width, flush_items):
            yield "".join(pieces)
            pieces, first = [line], line
            continue
        words = line.lstrip(" \t")
        pieces += ["" if _BROKEN_AT_HYPHEN.match(f"{above[-2:]} {words}") else " ", words]
    yield "".join(pieces)


def _is_wrapped(first: str, above: str, line: str, width: int, flush_items: bool) -> bool:
    """Whether `line` carries on from `above`, in the paragraph or item that began at `first`."""
    before, words = above.strip(" \t"), line.strip(" \t")
    if not (_is_prose(before) and _is_prose(words)) or _ITEM.match(words):
        return False
    if not _lines_up(first, before, line, flush_items):
        return False
    is_label = bool(_LABEL.match(words))
    if is_label and _LABEL.match(before):
        return False
    if _CLAUSE_END.search(before) and not is_label:
        return True
    needed = len(above) + 1 + len(words.partition(" ")[0])
    if needed < _NARROWEST_WRAP or " " not in before + words:
        return False
    # What looks like a title or a new entry is one, unless the line above was full.
    looks_new = is_label or before.endswith(":") or words[0].isupper()
    return not looks_new or needed > max(width, 2 * _NARROWEST_WRAP)


def _is_prose(words: str) -> bool:
    plain = _INLINE_CODE.sub("code", words)
    return bool(words) and not _NOT_PROSE.search(plain) and not words.startswith(("```", "~~~"))


def _lines_up(first: str, before: str, line: str, flush_items: bool) -> bool:
    indent, first_indent = _indent(line), _indent(first)
    step, opening = indent - first_indent, first[first_indent:]
    if item := _ITEM.match(opening):
        if step == 0:
            # Unless the author wraps items flush left, a new sentence there follows the list.
            return flush_items or not before.endswith((".", "!", "?", ":"))
        return 0 < step < item.end() + _CODE_INDENT
    if _LABEL.match(opening):
        if _LABEL.match(line, indent):
            return False
        if step > 0:
            return not before.endswith(":")
    is_code = first_indent >= _CODE_INDENT or first.startswith("\t")
    return step == 0 and not (is_code and not _SENTENCE_START.match(opening))
