"""A prompt's placeholders: found in its text, kept in a rewrite, and filled in on the wire."""

import re
from functools import cached_property

_NAME = r"[A-Za-z_]\w*"
_FORMAT = rf"\{{(?:{_NAME}(?:\.\w+|\[\w+\])*|\d+)(?:![rsa])?(?::[^{{}}\s\"']*)?\}}"
_JINJA = rf"\{{\{{[-~]?\s*[#/]?{_NAME}[^{{}}]*\}}\}}|\{{%[^{{}}]*%\}}"
_DOLLAR = rf"\$\{{{_NAME}\}}|\${_NAME}"
_PERCENT = rf"%\({_NAME}\)[sdrf]"
# What gives a syntax away, its placeholders, and the characters that it doubles. The first wins.
_SYNTAXES = (
    (r"\{%.*%\}", _JINJA, ""),
    (rf"(?<![{{$]){_FORMAT}", _FORMAT, "{}"),
    (_JINJA, _JINJA, ""),
    (_PERCENT, _PERCENT, "%"),
    (_DOLLAR, _DOLLAR, "$"),
    ("", "(?!)", ""),
)


class Template:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        _, self._pattern, self._specials = next(s for s in _SYNTAXES if re.search(s[0], text))
        self._literals, self.placeholders = self._parts(self.text)

    def escape(self, text: str) -> str:
        """Plain text, spelt so that filling in the template leaves it as it is."""
        for character in self._specials:
            text = text.replace(character, character * 2)
        return text

    def damage_in(self, rewrite: str) -> str | None:
        """Why the code that fills in the original could not fill in `rewrite`."""
        theirs = self._parts(rewrite)[1]
        if lost := [name for name in self.placeholders if name not in theirs]:
            return f"it drops the placeholder {lost[0]}"
        if new := [name for name in theirs if name not in self.placeholders]:
            return f"it adds the placeholder {new[0]}"
        if _statements(theirs) != _statements(self.placeholders):
            return "it reorders the template's statements"
        stray = self._strays(rewrite) > self._strays(self.text)
        return f"it has an unescaped {' or '.join(self._specials)}" if stray else None

    def swap(self, sent: str, rewrite: str) -> str | None:
        """`sent` with `rewrite` in place of this text, filled in alike. None if it is absent."""
        rewrite = rewrite.strip()
        if "\r\n" in sent and (plain := self.swap(sent.replace("\r\n", "\n"), rewrite)):
            return sent if rewrite == self.text else plain
        if self.text in sent:
            return sent.replace(self.text, rewrite)
        if not (found := self._find(sent)):
            return None
        start, end, values = found
        if rewrite == self.text:
            return sent
        literals, names = self._parts(rewrite)
        filled = (values.get(name, name) for name in [*names, ""])
        text = "".join(self._unescape(part) + next(filled) for part in literals)
        return sent[:start] + text + sent[end:]

    @cached_property
    def landmark(self) -> str:
        """The longest line of fixed text, which any way of filling in the template leaves."""
        lines = (line.strip() for part in self._literals for line in part.splitlines())
        return self._unescape(max(lines, key=len, default=""))

    def _find(self, sent: str) -> tuple[int, int, dict[str, str]] | None:
        if not self.placeholders or _statements(self.placeholders) or not self.landmark:
            return None
        # Code that fills in with `str.replace` leaves doubled characters as they are.
        for literals in ([self._unescape(part) for part in self._literals], self._literals):
            start = sent.find(literals[0])
            position, values = start + len(literals[0]), dict[str, str]()
            for number, (name, part) in enumerate(
                zip(self.placeholders, literals[1:], strict=True), 1
            ):
                runs_to_the_end = not part and number == len(self.placeholders)
                at = len(sent.rstrip()) if runs_to_the_end else sent.find(part, position)
                if start < 0 or at < 0:
                    break
                values.setdefault(name, sent[position:at])
                position = at + len(part)
            else:
                return start, position, values
        return None

    def _parts(self, text: str) -> tuple[list[str], list[str]]:
        """The fixed texts, and the placeholders between them."""
        escapes = "".join(f"{re.escape(character * 2)}|" for character in self._specials)
        literals, names, position = [], [], 0
        for found in re.finditer(f"{escapes}(?P<name>{self._pattern})", text):
            if found["name"]:
                literals.append(text[position : found.start()])
                names.append(found["name"])
                position = found.end()
        return [*literals, text[position:]], names

    def _unescape(self, text: str) -> str:
        for character in self._specials:
            text = text.replace(character * 2, character)
        return text

    def _strays(self, text: str) -> bool:
        parts = self._parts(text)[0]
        return any(c in part.replace(c * 2, "") for part in parts for c in self._specials)


def _statements(placeholders: list[str]) -> list[str]:
    return [name for name in placeholders if re.match(r"\{%|\{\{[-~]?\s*[#/]", name)]
