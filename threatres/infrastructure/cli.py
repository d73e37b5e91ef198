"""Questions about addresses, networks, ASNs and domains."""

from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.output import AsJson, fail_if, open_workspace, print_table, print_values, printable, report

if TYPE_CHECKING:
    from threatres.infrastructure.model.cooccurrence import CooccurrenceLink
    from threatres.infrastructure.model.lookup import Lookup, RelatedEntity

app = typer.Typer()
_DEFAULT_LINKS, _MAX_LINKS = 25, 10_000
# Wide enough for two IPv6 addresses, and for the reason of a link.
_COLUMN_WIDTH = 90


@app.command()
def lookup(
    value: Annotated[str, typer.Argument(help="An address, network, AS number or domain. It may be defanged.")],
    rdap: Annotated[bool, typer.Option("--rdap", help="Ask its registry first, and keep the reply.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show who holds an address, network, ASN or domain, and what was seen of it."""
    from threatres.infrastructure.service.lookup import key_of, look_up

    key, workspace, errors = key_of(value), open_workspace(), []
    if rdap:
        from threatres.infrastructure.service.rdap import ask_registry

        errors = ask_registry(workspace, key)
    with workspace.connect() as db:
        report(look_up(db, key.text), as_json, _print_lookup)
    fail_if(errors)


@app.command()
def cooccurrence(
    limit: Annotated[int, typer.Option(min=1, max=_MAX_LINKS)] = _DEFAULT_LINKS, as_json: AsJson = False
) -> None:
    """List the sighted addresses that are most strongly active together."""
    from threatres.infrastructure.service.relations import strongest_links

    with open_workspace().connect() as db:
        links = strongest_links(db, limit)
    report({"links": links}, as_json, lambda _: _print_links(links))


def _print_links(links: list["CooccurrenceLink"]) -> None:
    if links:
        print_table(links, ("addresses", "confidence", "reason", "known_benign"), widest=_COLUMN_WIDTH)
    else:
        print("No addresses are active together more often than chance explains.")
        print("New sightings count after `threatres import sightings FILE` and `threatres resolve`.")


def _print_related(title: str, others: list["RelatedEntity"]) -> None:
    if others:
        print(f"\n{title}")
        print_table(others, ("id", "title", "confidence", "reason"), widest=_COLUMN_WIDTH)


def _print_lookup(found: "Lookup") -> None:
    if not found.history:
        print(f"No registry, list or sensor in the store covers all of {found.key}. Import more, or ask with --rdap.")
        _print_related("Known victims", found.victims)
        return
    print(f"{found.key} ({found.type})\n")
    if found.warnings:
        print(f"Warning: {printable(' '.join(found.warnings))}\n")
    answers = ({"what": name.replace("_", " "), **vars(answer)} for name, answer in found.answers.items())
    print_table(answers, ("what", "value", "source", "strength", "basis"), widest=_COLUMN_WIDTH)
    if found.known_benign:
        print(f"\nKnown benign: {printable(found.known_benign)}")
    if found.sightings:
        print("\nSightings")
        print_values(found.sightings)
    _print_related("Known victims", found.victims)
    _print_related("Active together with", found.co_occurring)
    if found.conflicts:
        print("\nConflicts")
    for conflict in found.conflicts:
        claims = (f"{side.role} {printable(side.value)} ({side.source})" for side in conflict.claims)
        print(printable(f"{conflict.attribute} of {conflict.key}: {' against '.join(claims)}"))
    print("\nHistory")
    days = (
        {**vars(entry), "first_seen": entry.first_seen.date(), "last_seen": entry.last_seen.date()}
        for entry in found.history
    )
    print_table(days, ("first_seen", "last_seen", "current", "source", "key", "facts"))
    print()
    print_values({"credits": "; ".join(found.credits), "note": " ".join(found.notes)})
