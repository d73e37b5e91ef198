"""Accounts, tokens, and the results of backups and redactions."""

from dataclasses import dataclass, field
from datetime import datetime

from threatres.model.access import Role
from threatres.model.markings import Tlp


@dataclass(frozen=True)
class Account:
    name: str
    role: Role
    clearance: Tlp
    groups: list[str]
    created_at: datetime


@dataclass(frozen=True)
class ApiToken:
    id: int
    account: str
    label: str
    # None when it has the role of its account.
    role: Role | None
    created_at: datetime
    expires_at: datetime | None
    revoked_at: datetime | None
    live: bool


@dataclass(frozen=True)
class IssuedToken:
    id: int
    account: str
    role: Role
    # None when it never expires.
    days: int | None
    # The secret. Only its hash is stored, so it cannot be shown again.
    token: str


@dataclass(frozen=True)
class BackupSummary:
    file: str
    tables: int
    payloads: int
    # One line for each damaged payload that was left out.
    errors: list[str]


@dataclass(frozen=True)
class RestoreSummary:
    made_at: str
    payloads: int


@dataclass(frozen=True)
class RedactionChanges:
    fields: list[str] = field(metadata={"description": "Those asked for, and those that quote a redacted name."})
    versions_redacted: int
    payloads_edited: int
    payloads_discarded: int
    still_quoted_by: list[str] = field(metadata={"description": "Up to 100 other records that have the same text."})


@dataclass(frozen=True)
class RedactionSummary:
    # The group of sources that must now be resolved again.
    group: str
    changes: RedactionChanges


@dataclass(frozen=True)
class OperationStatus:
    """Whether one source, check, step or run is working."""

    subject: str
    # Why it is failing; None when it works.
    failure: str | None = None
    # The source that it concerns, if any. A message about it gets that source's TLP marking.
    source: str | None = None

    @property
    def failing(self) -> bool:
        return bool(self.failure)
