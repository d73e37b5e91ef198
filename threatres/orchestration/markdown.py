"""Markdown for Dagster's UI."""

from collections.abc import Iterable, Sequence

from threatres.normalize.leak_addresses import without_leak_addresses


def quoted(text: str) -> str:
    """Outside text as a code span, in which nothing becomes a link, an image or the end of a table cell."""
    one_line = " ".join(without_leak_addresses(text, lambda host: host.endswith((".onion", ".i2p"))).split())
    return f"`{one_line.replace('`', chr(39)).replace('|', '/') or ' '}`"


def bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {line}" for line in lines)


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
