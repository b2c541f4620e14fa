"""What a piece of HTML says, for tests that need no browser."""

import re
from html import unescape


def text_of(html):
    visible = re.sub(r"<style>.*?</style>", "", html, flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", visible)).split())
