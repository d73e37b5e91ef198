"""Decisions on identity. They refer to records, whose ids never change, so they survive any rebuild."""

from enum import StrEnum
from typing import NamedTuple


class Tier(StrEnum):
    """From lowest to highest authority. The database's `tier` type has the same order."""

    AUTOMATIC = "automatic"
    LOCAL_MODEL = "local_model"
    HOSTED_MODEL = "hosted_model"
    HUMAN = "human"


TIER_RANK = {tier: rank for rank, tier in enumerate(Tier)}


class Verdict(StrEnum):
    SAME = "same"
    DIFFERENT = "different"
    ALIAS = "alias"
    JUNK = "junk"
    # Two records were left together by an unmerge. It is weaker than any rule or other decision.
    KEPT = "kept"
    # A person has set one value of a victim or an incident.
    CORRECTED = "corrected"
    # Two organisations are family, or are not.
    TIED = "tied"
    UNTIED = "untied"


class Decider(NamedTuple):
    """Who decides, and why."""

    author: str
    reason: str = ""
    tier: Tier = Tier.HUMAN


class Decision(NamedTuple):
    """`junk`, `alias` and `corrected` name one record, and the other verdicts two.

    `alias`, `corrected` and `tied` have a `value`.
    """

    entity_type: str
    verdict: Verdict
    left: str
    right: str | None = None
    value: str | None = None
    tier: Tier = Tier.HUMAN
    author: str = ""
    reason: str = ""
