"""Changing the unification rule, declaring a source of bundles, and editing a contributor."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from threatres.collect.service.load import Loader
from threatres.collect.store import fetches
from threatres.collect.store.fetches import FILE, Fetch
from threatres.model.access import EVERYONE, OWNER, User
from threatres.model.decisions import Decider
from threatres.model.errors import Refusal, unknown_value
from threatres.model.groups import ACTORS
from threatres.model.ids import parse_id, record_id
from threatres.model.markings import TLP_RANK, Reliability, Tlp
from threatres.model.records import Fields
from threatres.model.validation import validated
from threatres.normalize.dates import parse_date
from threatres.operations.store.accounts import accounts
from threatres.resolution.model import GroupPreview
from threatres.resolution.service.resolve import preview_group, resolve_group
from threatres.resolution.store.resolves import Run
from threatres.sources.declaration import Source
from threatres.sources.registry import built_in
from threatres.store.clearance import reading_as
from threatres.store.database import Database, exclusive, json_text
from threatres.threats.model.entity_types import UNIFIED
from threatres.threats.model.threats import Contributor
from threatres.threats.model.unification import ChangedValue, ContributorEdit, UnificationRule
from threatres.threats.service.resolver import preview_values
from threatres.threats.sources.own import EDITS, own_source
from threatres.threats.store.threats import threat_details
from threatres.threats.store.unification import add_rule_version, current_record, current_rule
from threatres.workspace import Workspace


@dataclass(frozen=True)
class RulePreview(GroupPreview):
    changed_values: list[ChangedValue]


def known_groups(db: Database) -> list[str]:
    """The groups that have an account, and the one that the saved rule names."""
    of_accounts = {group for account in accounts(db) for group in account.groups}
    return sorted({EVERYONE, current_rule(db).owning_group, *of_accounts})


def refuse_unknown_group(db: Database, rule: UnificationRule) -> None:
    """A misspelt owning group would hide every unified entity from every account."""
    if rule.owning_group not in (known := known_groups(db)):
        raise unknown_value("account is in the group", rule.owning_group, known)


def threat_sources(db: Database) -> set[str]:
    """The names of the sources that a rule can name: the built-in feeds, and the user's own."""
    stored = {name for name, source in fetches.stored_sources(db).items() if source.asset_group == ACTORS}
    return stored | {name for name, source in built_in().items() if source.group == ACTORS}


def save_rule(db: Database, rule: UnificationRule, author: str) -> None:
    """Save a rule for the records that arrive from now on. Existing data stays as it is."""
    known = threat_sources(db)
    if unknown := sorted(rule.named_sources() - known):
        raise Refusal(f"no source {', '.join(unknown)}; the sources are {', '.join(sorted(known))}")
    if rule != current_rule(db):
        add_rule_version(db, rule, author, on_existing=False)


def preview_rule(workspace: Workspace, rule: UnificationRule | None = None) -> RulePreview:
    """What running this rule, by default the saved one, on existing data would change."""
    changed: list[ChangedValue] = []

    def suppose(db: Database) -> None:
        if rule:
            refuse_unknown_group(db, rule)
        _extend_to_existing(db, "preview", rule)
        changed.extend(preview_values(db))

    return RulePreview(**vars(preview_group(workspace, ACTORS, suppose)), changed_values=changed)


def run_on_existing(workspace: Workspace, author: str) -> Run:
    with workspace.connect(OWNER) as db:
        _extend_to_existing(db, author)
    return resolve_group(workspace, ACTORS, accept=True)


def declare_source(
    workspace: Workspace, name: str, reliability: Reliability | None = None, tlp: Tlp | None = None
) -> Source:
    """Add a source of bundles to the registry, unless it is a built-in feed. Terms not given stay as they were."""
    name = re.sub(r"[\s.-]+", "_", name.strip().lower())
    if not re.fullmatch(r"[a-z0-9]\w{0,62}", name, re.ASCII):
        raise Refusal("a source's name has up to 63 letters, digits and underscores")
    with workspace.connect() as db:
        stored = fetches.stored_sources(db).get(name)
    source = workspace.registry.sources.get(name)
    if name == EDITS.name or (source and source.group != ACTORS) or (stored and stored.asset_group != ACTORS):
        raise Refusal(f"{name} is a source of something else; choose another name")
    if not source or not source.endpoint:
        before = own_source(name, stored.reliability, stored.tlp) if stored else own_source(name)
        source = own_source(name, reliability or before.reliability, tlp or before.tlp)
        workspace.registry.sources[name] = source
    elif reliability or tlp:
        raise Refusal(f"{name} is built in; set its terms under [sources.{name}] in threatres.toml")
    return source


def declare_stored_sources(workspace: Workspace) -> None:
    """Add the user's own sources from the store to the registry, so that their payloads can be replayed."""
    with workspace.connect() as db:
        stored = fetches.stored_sources(db)
    for name, source in stored.items():
        if source.asset_group == ACTORS and name not in (*workspace.registry.sources, *workspace.registry.faults):
            declared = own_source(name, source.reliability, source.tlp)
            workspace.registry.sources[name] = EDITS if name == EDITS.name else declared


def edit_contributor(
    workspace: Workspace,
    id: str,
    changes: Mapping[str, object],
    decider: Decider,
    user: User = OWNER,
    revert: bool = False,
) -> Run:
    """Set fields of a contributor or a standalone entity, or clear those given as None. `revert` drops earlier edits.

    The source's record is not changed, and the edit still applies to its later versions.
    """
    edited = _validated_changes(changes)
    with workspace.connect() as db, exclusive(db, "edits"):
        with reading_as(db, user):
            contributor = _contributor(db, id)
        if edited.get("tlp") and TLP_RANK[Tlp(edited["tlp"])] < TLP_RANK[contributor.tlp]:
            raise Refusal(f"its source marks it {contributor.tlp}, and an edit cannot lower that")
        last_edit = None if revert else current_record(db, record_id(EDITS.name, contributor.id))
        earlier = dict.fromkeys(last_edit.fields.get("cleared", ())) | last_edit.fields if last_edit else {}
        fields = earlier | edited
        editable = fields.keys() & ContributorEdit.model_fields.keys()
        cleared = sorted(name for name in editable if fields[name] in (None, "", []))
        now = datetime.now(UTC)
        fields |= {"amends": contributor.id, "author": decider.author, "reason": decider.reason, "cleared": cleared}
        fields |= {"modified": now.strftime("%Y-%m-%dT%H:%M:%S"), "tlp": fields.get("tlp") or contributor.tlp}
        stated = {name: value for name, value in fields.items() if name not in cleared and value not in ("", [])}
        loader = Loader(workspace, db, EDITS, lambda _: None)
        if not loader.receive(json_text(stated).encode(), Fetch(EDITS.name, FILE, "edit", as_of=now), "edit"):
            raise Refusal(loader.loaded.errors[0])
    return resolve_group(workspace, ACTORS)


def _validated_changes(changes: Mapping[str, object]) -> Fields:
    fields = validated(ContributorEdit, changes).model_dump(mode="json", exclude_unset=True)
    for name in fields.keys() & {"start_time", "end_time", "observed_time"}:
        if fields[name] and not (re.match(r"\d{4}(-|$)", fields[name]) and parse_date(fields[name])):
            raise Refusal(f"{name}: write the date as YYYY-MM-DD")
        fields[name] = parse_date(fields[name] or "")
    return fields


def _contributor(db: Database, id: str) -> Contributor:
    """The contributor with this id, or the only record of the standalone entity with this id."""
    threat, wanted = threat_details(db, id), parse_id(id)
    for contributor in threat.contributors:
        if contributor.id == wanted or threat.status != UNIFIED:
            return contributor
    raise Refusal(f"{wanted} is a unified entity, which cannot be edited; edit one of its contributors")


def _extend_to_existing(db: Database, author: str, rule: UnificationRule | None = None) -> None:
    rule = rule or current_rule(db)
    if not rule.enabled:
        raise Refusal("the rule is off, so there is nothing to run; switch it on first")
    add_rule_version(db, rule, author, on_existing=True)
