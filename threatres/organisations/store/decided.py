"""The ties that people have made and refused."""

from typing import NamedTuple

from threatres.model.decisions import Verdict
from threatres.model.groups import ORGANISATIONS
from threatres.model.markings import Tlp
from threatres.organisations.model.ties import IndexedTie, SourcedTie, TieEnd
from threatres.organisations.rules.decided import read_tie_value
from threatres.organisations.rules.keys import named_end
from threatres.store.database import Database, fetch_all

_NAME = "(select name from observations o join normalized n using (seq) where o.record_id = d.{} limit 1)"
_DECIDED = f"""select action, verdict, value, author, left_record, right_record,
        {_NAME.format("left_record")} as left_name, {_NAME.format("right_record")} as right_name
    from decisions_in_force d where scope = %s order by decided_at desc, id"""


class _TieDecision(NamedTuple):
    action: str
    verdict: Verdict
    value: str | None
    author: str
    left_record: str
    right_record: str
    left_name: str | None
    right_name: str | None


class DecidedTies(NamedTuple):
    tied: list[SourcedTie]
    # Pairs of organisations that are no family, whatever a list or a record says.
    untied: list[tuple[TieEnd, TieEnd]]


def decided_ties(db: Database) -> DecidedTies:
    """The latest first. A decision on a record that this store does not hold is left out."""
    decided = DecidedTies([], [])
    for row in fetch_all(db, _TieDecision, _DECIDED, [ORGANISATIONS]):
        stated = read_tie_value(row.value) if row.verdict is Verdict.TIED else None
        name = stated.name if stated else row.value
        if not (row.left_name and (name or row.right_name)):
            continue
        left = TieEnd(row.left_name, record_id=row.left_record)
        right = named_end(name) if name else TieEnd(row.right_name or "", record_id=row.right_record)
        if stated:
            tie = IndexedTie(stated.relation, stated.since, stated.until, left, right)
            decided.tied.append(SourcedTie(tie, "", f"a decision by {row.author}", Tlp.CLEAR, row.action))
        elif row.verdict is Verdict.UNTIED:
            decided.untied.append((left, right))
    return decided
