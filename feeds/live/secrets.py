"""Keeps keys and tokens out of everything that is stored or shown."""

import json
import re
from typing import Final
from urllib.parse import quote, quote_plus

_MASK: Final = b"[hidden]"
_DISTINCTIVE: Final = 8  # a shorter secret is hidden only as a whole word, or it would eat into prices and ids


class Secrets:
    def __init__(self) -> None:
        self._patterns: dict[bytes, re.Pattern[bytes] | None] = {}

    def add(self, secret: str) -> None:
        """Hide this from now on: as it is, and as a URL, JSON or Python would escape it."""
        in_json = json.dumps(secret)[1:-1]
        in_urls = (quote(secret), quote(secret, safe=""), quote_plus(secret), quote_plus(secret, safe="/?:@!$'()*,"))
        for form in filter(None, (secret, in_json, in_json.replace("/", r"\/"), repr(secret)[1:-1], *in_urls)):
            text = form.encode(errors="replace")
            whole_word = re.compile(rb"(?<![\w.])" + re.escape(text) + rb"(?!\w|\.\d)")
            self._patterns[text] = whole_word if len(text) < _DISTINCTIVE else None
        self._patterns = dict(sorted(self._patterns.items(), key=lambda item: -len(item[0])))

    def scrub(self, data: bytes) -> bytes:
        for text, whole_word in self._patterns.items():
            if text in data:
                data = whole_word.sub(_MASK, data) if whole_word else data.replace(text, _MASK)
        return data

    def scrub_text(self, text: str) -> str:
        return self.scrub(text.encode(errors="replace")).decode() if self._patterns else text
