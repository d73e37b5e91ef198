"""Shows text that a source wrote as HTML."""

import html
import re

_BREAK = re.compile(r"<(?:br|/p)\s*/?>", re.IGNORECASE)
# Only these tags, since text such as `Norvale <www.norvale.com>` is not markup.
_TAG = re.compile(r"</?(?:a|b|i|p|em|strong|span|ul|ol|li)(?:\s[^<>]*)?>", re.IGNORECASE)


def without_markup(text: str) -> str:
    """`<a href="...">Norvale</a> &amp; Co` gives `Norvale & Co`. The result is plain text, and must be escaped."""
    return html.unescape(_TAG.sub("", _BREAK.sub("\n", text)))
