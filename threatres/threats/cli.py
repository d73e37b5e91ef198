"""Threat actors, malware and tools."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.outcomes import finish, open_real_workspace
from threatres.cli.output import AsJson, open_workspace, print_table, print_values, printable, report
from threatres.model.errors import NotFound, Refusal
from threatres.model.markings import Reliability, Tlp
from threatres.progress import say
from threatres.resolution.cli.previews import print_preview
from threatres.review.cli.deciding import Author, Reason, decider, fail_if_held

if TYPE_CHECKING:
    from threatres.threats.model.threats import ThreatDetails
    from threatres.threats.model.unification import UnificationRule
    from threatres.threats.service.unification import RulePreview

app = typer.Typer()
threat_commands = typer.Typer(help="Threat actors, malware and tools, unified across feeds.", no_args_is_help=True)
app.add_typer(threat_commands, name="entities")

_LIST_FIELDS = ("aliases", "tags", "motivations", "capabilities")
_DEFAULT_LIMIT, _MAX_LIMIT = 25, 1_000_000


@threat_commands.command("import")
def import_files(
    files: Annotated[
        list[Path], typer.Argument(metavar="FILE...", help="STIX bundles, or archives or folders of them.")
    ],
    source: Annotated[str, typer.Option(help="misp_galaxy, mitre_attack, microsoft_actors, or a name of your own.")],
    reliability: Annotated[Reliability | None, typer.Option(help="Of your own source. At first, F.")] = None,
    tlp: Annotated[
        Tlp | None, typer.Option(case_sensitive=False, help="For its unmarked objects. At first, amber.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Load files of threat entities, and unify them."""
    from threatres.collect.service.inbox import files_under
    from threatres.orchestration import pipeline
    from threatres.threats.service.unification import declare_source

    workspace = open_real_workspace()
    if not (paths := [file for path in files for file in files_under(path)]):
        raise Refusal("no file to import")
    name = declare_source(workspace, source, reliability, tlp).name
    finish(pipeline.import_files(workspace, {name: paths}) | pipeline.unify(workspace), as_json)


@threat_commands.command()
def show(
    name: Annotated[str, typer.Argument(help="A title or an alias; or the id of an entity or a contributor.")],
    type: Annotated[str | None, typer.Option(help="Only this type, such as threat-actor or malware.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=_MAX_LIMIT)] = _DEFAULT_LIMIT,
    as_json: AsJson = False,
) -> None:
    """List the entities that have a name, with their contributors."""
    from threatres.model.ids import parse_id
    from threatres.threats.store.threats import find_threats, threat_details

    with open_workspace().connect() as db:
        try:
            ids = [parse_id(name)]
        except NotFound:
            ids = [threat.id for threat in find_threats(db, name, type, limit)]
        matches = [threat_details(db, id) for id in ids]
    report({"matches": matches}, as_json, lambda _: _print_matches(matches))


@threat_commands.command()
def edit(
    id: Annotated[str, typer.Argument(help="Of a contributor or a standalone entity.")],
    changes: Annotated[
        list[str] | None, typer.Argument(metavar="[FIELD=VALUE]...", help="Separate a list with `;`. No value clears.")
    ] = None,
    revert: Annotated[bool, typer.Option("--revert", help="Drop the earlier edits.")] = False,
    reason: Reason = "",
    author: Author = None,
    as_json: AsJson = False,
) -> None:
    """Change a contributor. What its source stated is kept."""
    from threatres.threats.service.unification import edit_contributor

    if not (changes or revert) or any("=" not in change for change in changes or ()):
        raise Refusal("give each change as FIELD=VALUE, such as 'aliases=Nightjar; Grey Moth'")
    values = {
        name: [part for part in text.split(";") if part.strip()] if name in _LIST_FIELDS else text or None
        for name, _, text in (change.partition("=") for change in changes or ())
    }
    fail_if_held(edit_contributor(open_workspace(), id, values, decider(author, reason), revert=revert).held_because)
    show(id, type=None, limit=1, as_json=as_json)


@threat_commands.command()
def rule(
    file: Annotated[Path | None, typer.Argument(help="A new rule, as JSON in the shape that --json prints.")] = None,
    enabled: Annotated[bool | None, typer.Option("--on/--off", help="Switch it.", show_default=False)] = None,
    author: Author = None,
    as_json: AsJson = False,
) -> None:
    """Show or change the unification rule. A change governs what arrives afterwards."""
    from threatres.model.validation import validated
    from threatres.tables.unpack import decode, read_json
    from threatres.threats.model.unification import UnificationRule
    from threatres.threats.service.unification import save_rule
    from threatres.threats.store.unification import current_rule

    with open_workspace().connect() as db:
        wanted = validated(UnificationRule, read_json(decode(file.read_bytes()))) if file else current_rule(db)
        if enabled is not None:
            wanted = wanted.model_copy(update={"enabled": enabled})
        save_rule(db, wanted, decider(author).author)
    report(wanted.model_dump(mode="json"), as_json, lambda _: _print_rule(wanted))


@threat_commands.command()
def run(
    accept: Annotated[bool, typer.Option("--accept", help="Apply it. Without this, it is only previewed.")] = False,
    author: Author = None,
    as_json: AsJson = False,
) -> None:
    """Run the unification rule on existing data."""
    from threatres.threats.service.unification import preview_rule, run_on_existing

    if accept:
        report(run_on_existing(open_workspace(), decider(author).author).figures, as_json)
    else:
        report(preview_rule(open_workspace()), as_json, _print_rule_preview)
        say("Nothing was changed. `threatres entities run --accept` applies it.")


def _print_rule_preview(preview: "RulePreview") -> None:
    print_preview(preview)
    if preview.changed_values:
        print_table(preview.changed_values, ("type", "title", "what", "before", "after"))


def _print_matches(matches: list["ThreatDetails"]) -> None:
    for threat in matches:
        _print_threat(threat)
    if not matches:
        print("No entity has that name.")


def _print_threat(threat: "ThreatDetails") -> None:
    print(f"{threat.type}: {printable(threat.title)}")
    values = {
        "id": threat.id,
        "status": threat.status,
        "aliases": threat.aliases,
        "tlp": threat.tlp,
        "source_name": threat.source_name,
        "reliability": threat.reliability,
        **{name: value for name, value in threat.golden.items() if name not in ("name", "aliases", "description")},
        "conflicts": [conflict.attribute for conflict in threat.conflicts],
        "events": {group.actor: group.events for group in threat.claims},
    }
    print_values(values, "  ")
    rows = (
        vars(contributor) | {"contributor": contributor.id, "name": contributor.fields.get("name")}
        for contributor in threat.contributors
    )
    print_table(rows, ("contributor", "source", "name", "rule", "evidence"))
    print()


def _print_rule(rule: "UnificationRule") -> None:
    print_values(rule.model_dump(exclude={"criteria"}))
    for criterion in rule.criteria:
        print("criterion")
        scope = {"types": criterion.types or "all", "sources": criterion.sources or "all"}
        print_values(criterion.model_dump() | scope, "  ")
