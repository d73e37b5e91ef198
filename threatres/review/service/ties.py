"""A person's decision that two organisations are family, or are not. Families show it at once."""

import re

from threatres.model.decisions import Decider, Decision, Verdict
from threatres.model.entities import VICTIM
from threatres.model.errors import Refusal
from threatres.model.groups import ORGANISATIONS
from threatres.model.ids import parse_id
from threatres.organisations.model.ties import FAMILY, Relation
from threatres.organisations.rules.decided import id_of_name, refuse_generic_name, tie_value
from threatres.resolution.store import decisions
from threatres.review.service.decide import Action, entity_of, store_action
from threatres.store.database import Database

# An id, or the address of a page, which ends in one.
_ID = re.compile(r"(?:\S*/)?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})", re.IGNORECASE)


def tie(
    db: Database, victim: str, relation: Relation, other: str, decider: Decider, since: str = "", until: str = ""
) -> Action:
    """`relation` says what `other` is to the victim. `other` is a victim's id, or a name or a domain."""
    name, pairs = _ends(db, victim, other)
    if name:
        refuse_generic_name(name)
    return _decide(db, Verdict.TIED, pairs, tie_value(relation, name, since, until), decider)


def untie(db: Database, victim: str, other: str, decider: Decider) -> Action:
    """Take two organisations out of each other's family, whoever tied them."""
    name, pairs = _ends(db, victim, other)
    return _decide(db, Verdict.UNTIED, pairs, name or None, decider)


def _ends(db: Database, victim: str, other: str) -> tuple[str, list[tuple[str, str]]]:
    """The other's name, unless it is a victim, and the pairs of records to decide on.

    These include each pair with an earlier decision, which would otherwise stay in force beside the new one.
    """
    other, left = " ".join(other.split()), _records_of(db, victim)
    given_id = _ID.fullmatch(other)
    right = _records_of(db, given_id[1]) if given_id else [id_of_name(other)]
    if left == right:
        raise Refusal("these are one organisation")
    earlier = (
        (decision.left, decision.right) if decision.left in left else (decision.right, decision.left)
        for decision in decisions.decisions_naming(db, left)
        if decision.entity_type == FAMILY and decision.right and {decision.left, decision.right} & set(right)
    )
    return "" if given_id else other, sorted({(left[0], right[0]), *earlier})


def _records_of(db: Database, victim: str) -> list[str]:
    return entity_of(db, parse_id(victim), VICTIM).records


def _decide(
    db: Database, verdict: Verdict, pairs: list[tuple[str, str]], value: str | None, decider: Decider
) -> Action:
    return store_action(db, ORGANISATIONS, decider, (Decision(FAMILY, verdict, *pair, value) for pair in pairs))
