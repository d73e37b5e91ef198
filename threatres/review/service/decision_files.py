"""Decisions as a file, to carry them to another store. Record ids are the same in every store."""

from collections import Counter
from pathlib import Path
from typing import Self
from uuid import UUID

from pydantic import AwareDatetime, BaseModel, model_validator

from threatres.model.decisions import Tier, Verdict
from threatres.model.errors import BadPayload, Refusal
from threatres.model.validation import validated
from threatres.resolution.service.resolver import groups
from threatres.resolution.store import decisions
from threatres.store.database import Database
from threatres.tables.streams import write_file
from threatres.tables.unpack import MAX_BYTES, decode, read_json, unpack


class _Decision(BaseModel):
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
        if (self.right_record is None) != (self.verdict in (Verdict.ALIAS, Verdict.JUNK)):
            raise ValueError("alias and junk name one record, and the other verdicts two")
        if self.verdict is Verdict.ALIAS and not self.value:
            raise ValueError("an alias needs a value")
        if self.scope not in groups():
            raise ValueError(f"the scope is one of {', '.join(groups())}")
        return self


class _File(BaseModel):
    decisions: list[_Decision]


def export_decisions(db: Database, path: Path) -> int:
    """Those in force. Returns how many."""
    content = validated(_File, {"decisions": decisions.portable(db)})
    write_file(path, [content.model_dump_json(indent=1).encode()])
    return len(content.decisions)


def import_decisions(db: Database, path: Path) -> tuple[dict[str, int], set[str]]:
    """Counts by outcome, and the groups to resolve again. A file with one bad entry changes nothing."""
    try:
        with path.open("rb") as file:
            content = validated(_File, read_json(decode(unpack(file.read(MAX_BYTES + 1)))))
    except Refusal as error:
        raise BadPayload(f"{path} is not what `threatres decisions export` writes: {error}") from None
    outcomes = Counter(added=0, already_known=0, outranked=0)
    with db.transaction():
        for one in content.decisions:
            try:
                outcomes["added" if decisions.restore(db, one.model_dump(mode="json")) else "already_known"] += 1
            except decisions.Outranked:
                outcomes["outranked"] += 1
    return dict(outcomes), {one.scope for one in content.decisions}
