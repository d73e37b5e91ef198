"""The one reader of tables in HTML and Markdown pages. No link is followed."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import TYPE_CHECKING

from threatres.model.errors import BadPayload
from threatres.tables.unpack import MAX_VALUES, MAX_XML_ELEMENTS

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser, LexborNode

Rows = list[list[str]]

MAX_HTML_DEPTH = 5000
_WIDEST_SPAN, _SPAN_DIGITS = 100, 4
# A start or end tag, except for the elements whose end tag is optional.
_NESTING_TAG = re.compile(
    r"<(/?)(?!(?:p|a|[bh]r|li|t[rdh]|d[td]|img|meta|link|input|option|col|wbr)\b)[a-z](?![^<>]*/>)", re.I
)
_TABLE_TAG = re.compile(r"<(/?)table\b", re.IGNORECASE)
_LINE_TAG = re.compile(r"<(?=/?(?:br|p|div|li)\b)", re.IGNORECASE)
# The line under the header of a Markdown table, such as `|---|:--:|`.
_MARKDOWN_RULE = re.compile(r"^(?=.*\|)(?=.*--)[ \t|:-]+\r?$", re.MULTILINE)
_MARKDOWN_SEARCH_LENGTH = 200_000


def parse_html(markup: str, most_tags: int = MAX_XML_ELEMENTS) -> "LexborHTMLParser":
    from selectolax.lexbor import LexborHTMLParser

    if markup.count("<") > most_tags:
        raise BadPayload(f"more than the limit of {most_tags:,} HTML tags")
    # The parser's time grows with the square of the depth.
    if max(accumulate(-1 if end else 1 for end in _NESTING_TAG.findall(markup)), default=0) > MAX_HTML_DEPTH:
        raise BadPayload(f"HTML nested deeper than the limit of {MAX_HTML_DEPTH:,} levels")
    # An HTML parser reads the self-closing `<title/>` of XHTML as an open tag that holds the rest of the page.
    return LexborHTMLParser(re.sub(r"<(?:title|script|style)\b[^<>]*/>", "", markup))


def html_tables(markup: str, selector: str = "table") -> list[Rows]:
    """The rows of each table that a CSS selector finds, except those that only lay out other tables."""
    if _TABLE_TAG.findall(markup)[-1:] == [""]:
        raise BadPayload("a truncated page: its table does not end")
    # A line break within a cell parts two words, which a tag such as `<b>` does not.
    page = parse_html(_LINE_TAG.sub(" <", markup))
    page.strip_tags(["script", "style"])
    return [list(_rows(table)) for table in page.css(selector) if len(table.css("table")) == 1]


def markdown_tables(text: str) -> list[Rows]:
    if "--" not in (start := text[:_MARKDOWN_SEARCH_LENGTH]) or not _MARKDOWN_RULE.search(start):
        return []
    from markdown_it import MarkdownIt

    return html_tables(MarkdownIt("commonmark").enable("table").render(text))


def _rows(table: "LexborNode") -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each. One that spans columns is followed by empty cells."""
    # By column: a cell's text, and the last row that it spans.
    spanning: dict[int, tuple[str, int]] = {}
    size = 0
    for number, line in enumerate(table.css("tr")):
        row: list[str] = []
        for cell in (*line.css("th, td"), None):
            while (above := spanning.get(len(row))) and above[1] >= number:
                row.append(above[0])
            if cell is not None:
                text, attributes = " ".join(cell.text().split()), cell.attributes
                spanning[len(row)] = text, number + _span(attributes.get("rowspan")) - 1
                row += [text, *[""] * (min(_span(attributes.get("colspan")), _WIDEST_SPAN) - 1)]
        if (size := size + len(row)) > MAX_VALUES:
            raise BadPayload(f"more than the limit of {MAX_VALUES:,} cells")
        yield row


def _span(attribute: str | None) -> int:
    return max(1, int(attribute[:_SPAN_DIGITS])) if attribute and attribute.isdecimal() else 1
