"""Takes a redacted value out of the free text that people, judges and parsers wrote about it."""

import re
from collections.abc import Iterable

from threatres.store.database import Database

# A shorter value, such as a country code, would also match text that is about something else.
_SHORTEST_VALUE = 4
# An excerpt is cut short, so this many words from the start of a longer value count as quoting it.
_OPENING_WORDS = 6
# Between words: punctuation and space, or a line break or tab written as an escape.
_GAP = r"(?:[^[:alnum:]]|\\[nrt])*"
# Each table's columns of free text, and the condition under which a row can hold such text.
_FREE_TEXT = {
    "quarantine": (("reason", "excerpt"), "true"),
    "redacted_quarantine": (("reason", "excerpt"), "true"),
    "redactions": (("reason",), "true"),
    "decisions": (("reason", "value"), "true"),
    "disputes": (("note",), "true"),
    "dismissals": (("reason",), "true"),
    # These two repeat the reasons of decisions.
    "members": (("evidence",), "rule = 'decision'"),
    "links": (("reason", "evidence"), "type in ('declined', 'disputed')"),
}


def quarantined_payloads(db: Database, values: Iterable[str]) -> list[tuple[str, str]]:
    """The source and the payload of each quarantined row that quotes one of the values."""
    query = "select distinct source, payload from quarantine where excerpt ~* any(%s) order by 1, 2"
    return db.execute(query, [_patterns(values)]).fetchall()


def redact_quotations(db: Database, values: Iterable[str], mark: str) -> None:
    for pattern in _patterns(values):
        given = {"pattern": pattern, "mark": mark}
        db.execute(
            """insert into redacted_quarantine select sha256(convert_to(excerpt, 'UTF8')), reason, excerpt
            from quarantine where excerpt ~* %(pattern)s on conflict do nothing""",
            given,
        )
        for table, (columns, condition) in _FREE_TEXT.items():
            for name in columns:
                db.execute(
                    f"""update {table} set {name} = regexp_replace({name}, %(pattern)s, %(mark)s, 'gi')
                    where {condition} and {name} ~* %(pattern)s""",
                    given,
                )


def _patterns(values: Iterable[str]) -> list[str]:
    """PostgreSQL expressions that match each value in any letter case and punctuation, the longest first.

    For a long value they match its opening words and all that follows them.
    """
    patterns = []
    for value in sorted(values, key=len, reverse=True):
        words = re.findall(r"[^\W_]+", value)
        if sum(map(len, words)) >= _SHORTEST_VALUE:
            ending = ".*" if len(words) > _OPENING_WORDS else r"\M"
            patterns.append(rf"\m{_GAP.join(words[:_OPENING_WORDS])}{ending}")
    return patterns
