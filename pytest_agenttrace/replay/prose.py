"""A prompt with its formatting taken out."""

import textwrap


def normalise(text: str) -> str:
    return textwrap.dedent(text.replace("\r\n", "\n")).strip("\n")
