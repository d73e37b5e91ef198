"""Decisions as a file, to carry them to another store. Record ids are the same in every store."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, model_validator

from threatres.incidents.model.corrections import check_decided
from threatres.model.decisions import Tier, Verdict
from threatres.model.errors import BadPayload, Refusal
from threatres.model.validation import validated
from threatres.organisations.rules.decided import read_tie_value
from threatres.resolution.service.resolver import groups
from threatres.resolution.store import decisions
from threatres.store.database import Database
from threatres.tables.streams import write_file
from threatres.tables.unpack import MAX_BYTES, decode, read_json, unpack


class _ExportedDecision(BaseModel):
    action: UUID
    scope: str
    entity_type: str
    verdict: Verdict
    left_record: UUID
    right_record: UUID | None = None
    value: str | None = None
    tier: Tier
    author: str
    reason: str = ""
    decided_at: AwareDatetime

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if (self.right_record is None) != (self.verdict in (Verdict.ALIAS, Verdict.JUNK, Verdict.CORRECTED)):
            raise ValueError("alias, junk and corrected name one record, and the other verdicts two")
        if self.verdict is Verdict.ALIAS and not self.value:
            raise ValueError("an alias needs a value")
        if self.verdict is Verdict.TIED and not read_tie_value(self.value):
            raise ValueError("a tie needs a value such as `parent since 2016: Norvale`")
        if self.verdict is Verdict.CORRECTED:
            if self.tier is not Tier.HUMAN:
                raise ValueError("only a person corrects a value")
            check_decided(self.entity_type, self.value or "")
        if self.scope not in groups():
            raise ValueError(f"the scope is one of {', '.join(groups())}")
        return self

    def as_stored(self) -> decisions.StoredDecision:
        values = self.model_dump()
        values |= {name: str(value) for name, value in values.items() if isinstance(value, UUID)}
        return decisions.StoredDecision(**values)


class _DecisionFile(BaseModel):
    decisions: list[_ExportedDecision]


@dataclass
class ImportCounts:
    added: int = 0
    already_known: int = 0
    # Refused, because this store has a decision of a higher tier on the same subject.
    outranked: int = 0


def export_decisions(db: Database, path: Path) -> int:
    """Write the decisions in force, and return how many there are."""
    content = validated(_DecisionFile, {"decisions": list(map(asdict, decisions.decisions_to_export(db)))})
    write_file(path, [content.model_dump_json(indent=1).encode()])
    return len(content.decisions)


def import_decisions(db: Database, path: Path) -> tuple[ImportCounts, set[str]]:
    """Returns the counts, and the groups to resolve again. A file with one bad entry changes nothing."""
    try:
        with path.open("rb") as file:
            content = validated(_DecisionFile, read_json(decode(unpack(file.read(MAX_BYTES + 1)))))
    except Refusal as error:
        raise BadPayload(f"{path} is not what `threatres decisions export` writes: {error}") from None
    counts = ImportCounts()
    with db.transaction():
        for decision in content.decisions:
            try:
                if decisions.restore(db, decision.as_stored()):
                    counts.added += 1
                else:
                    counts.already_known += 1
            except decisions.Outranked:
                counts.outranked += 1
    return counts, {decision.scope for decision in content.decisions}
