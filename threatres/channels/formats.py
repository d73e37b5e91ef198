"""A message in each service's own format, within its size limits, with all outside text escaped."""

import html
import re
from collections.abc import Callable
from email.message import EmailMessage
from email.utils import formatdate
from typing import Any

import orjson

from threatres.channels.model import Message, defanged, one_line
from threatres.channels.settings import EmailChannel
from threatres.model.markings import Tlp

_SLACK_SECTION = 3000
_SLACK_SECTIONS = 4
_SLACK_LINE = 500
_LONGEST_HEADING = 200
_DISCORD_TITLE, _DISCORD_DESCRIPTION = 256, 4096
# Mattermost takes 16,383 characters in a post, and splits a longer text into several.
_MATTERMOST_LINES = 14_000
# Teams measures 28 KB after wrapping the card.
_TEAMS_BYTES, _TEAMS_BYTES_PER_LINE = 16_000, 90
_LINK_TEXT = "Open in threatres"
_MARKDOWN = re.compile(r"[\\*_~`|>#<\[\]:$-]|(?<=^\d)\.")


def heading(message: Message) -> str:
    marking = "" if message.tlp is Tlp.CLEAR else f"[TLP:{message.tlp.upper()}] "
    return marking + defanged(message.title, _LONGEST_HEADING)


def slack(message: Message) -> dict[str, Any]:
    def section(text: str) -> dict[str, Any]:
        return {"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}}

    title = html.escape(heading(message), quote=False)
    lines = [html.escape(defanged(line, _SLACK_LINE), quote=False) for line in message.lines if line]
    sections = [title]
    for line in _lines_that_fit(lines, _SLACK_SECTION * _SLACK_SECTIONS, _utf16_length):
        if len(sections) > 1 and _utf16_length(sections[-1]) + _utf16_length(line) < _SLACK_SECTION:
            sections[-1] += f"\n{line}"
        else:
            sections.append(line)
    plain = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    blocks = [section(text) for text in sections]
    if message.link:
        blocks.append({"type": "section", "text": {"type": "mrkdwn", "text": f"<{message.link}|{_LINK_TEXT}>"}})
    return {"text": title, "blocks": blocks, **plain}


def discord(message: Message) -> dict[str, Any]:
    title = _without_markdown(heading(message))
    while _utf16_length(title) > _DISCORD_TITLE:
        title = title[:-2].rstrip("\\") + "…"
    escaped = [_without_markdown(defanged(line)) for line in message.lines]
    lines = _lines_that_fit(escaped, _DISCORD_DESCRIPTION, _utf16_length)
    embed = {"title": title, **({"description": "\n".join(lines)} if lines else {})}
    embed |= {"url": message.link} if message.link else {}
    return {"embeds": [embed], "allowed_mentions": {"parse": []}}


def mattermost(message: Message) -> dict[str, Any]:
    # It turns `<a|b>` into a link before it reads Markdown, so a backslash does not escape that.
    def escaped(text: str) -> str:
        return _without_markdown(html.escape(text, quote=False))

    lines = _lines_that_fit([escaped(defanged(line)) for line in message.lines], _MATTERMOST_LINES, _utf16_length)
    lines += [f"[{_LINK_TEXT}]({message.link})"] if message.link else []
    return {"text": "\n".join([f"**{escaped(heading(message))}**", *lines])}


def teams(message: Message) -> dict[str, Any]:
    # A TextBlock renders Markdown and a TextRun does not. Both expand {{DATE()}}.
    def block(text: str, **style: str) -> dict[str, Any]:
        return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text.replace("{{", "{ {"), **style}]}

    lines = _lines_that_fit(
        [defanged(line) for line in message.lines],
        _TEAMS_BYTES,
        lambda line: len(orjson.dumps(line)) + _TEAMS_BYTES_PER_LINE,
    )
    card = {
        "type": "AdaptiveCard",
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "version": "1.4",
        "body": [block(heading(message), weight="Bolder"), *map(block, lines)],
    }
    if message.link:
        card["actions"] = [{"type": "Action.OpenUrl", "title": _LINK_TEXT, "url": message.link}]
    attachment = {"contentType": "application/vnd.microsoft.card.adaptive", "content": card}
    return {"type": "message", "attachments": [attachment]}


def webhook(message: Message, delivery_id: str) -> dict[str, Any]:
    return {
        "id": delivery_id,
        "type": message.kind,
        "tlp": message.tlp.value,
        "title": defanged(message.title),
        "lines": [defanged(line) for line in message.lines],
        "data": _clean_strings(message.data or {}),
        "link": message.link,
    }


def email(message: Message, channel: EmailChannel, delivery_id: str) -> EmailMessage:
    mail = EmailMessage()
    # The header parser would decode an encoded word, and so undo the cleaning.
    mail["Subject"] = heading(message).replace("=?", "= ?")
    mail["From"], mail["To"] = channel.sender, ", ".join(channel.to)
    mail["Date"] = formatdate()
    # The id is the same on every attempt, so that mail clients recognise a repeat after a crash.
    mail["Message-ID"] = f"<{delivery_id}@{channel.sender.rpartition('@')[2]}>"
    mail["Auto-Submitted"] = "auto-generated"
    link = ["", f"{_LINK_TEXT}: {message.link}"] if message.link else []
    mail.set_content("\n".join([heading(message), "", *map(defanged, message.lines), *link]), cte="quoted-printable")
    if message.attachment:
        mail.add_attachment(message.attachment, "html", cte="base64", filename=f"{message.kind}.html")
    return mail


def _without_markdown(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def _utf16_length(text: str) -> int:
    """The length as JavaScript counts it, plus one for the line break that follows."""
    return len(text.encode("utf-16-le")) // 2 + 1


def _lines_that_fit(lines: list[str], room: int, size: Callable[[str], int]) -> list[str]:
    """Replace the lines that do not fit with a count of them. The last line holds the caveat, so it always stays."""
    if sum(map(size, lines)) <= room:
        return lines
    room -= size(lines[-1]) + size(f"… and {len(lines):,} more")
    kept = []
    for line in lines[:-1]:
        if (room := room - size(line)) < 0:
            break
        kept.append(line)
    return [*kept, f"… and {len(lines) - 1 - len(kept):,} more", lines[-1]]


def _clean_strings(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _clean_strings(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_clean_strings(item) for item in value]
    return one_line(value) if isinstance(value, str) else value
