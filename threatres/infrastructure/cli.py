"""Questions about addresses, networks, ASNs and domains."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from threatres.cli.output import AsJson, fail_if, open_workspace, print_table, print_values, printable, report

if TYPE_CHECKING:
    from threatres.infrastructure.model.answers import Lookup

app = typer.Typer()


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
def cooccurrence(limit: Annotated[int, typer.Option(min=1, max=10_000)] = 25, as_json: AsJson = False) -> None:
    """List the sighted addresses that are most strongly active together."""
    from threatres.infrastructure.service.relations import strongest_links

    with open_workspace().connect() as db:
        report({"links": strongest_links(db, limit)}, as_json, _print_links)


def _print_links(document: dict[str, Any]) -> None:
    if document["links"]:
        print_table(document["links"], ("addresses", "confidence", "reason", "known_benign"), widest=82)
    else:
        print("No addresses are linked. Links follow `threatres import sightings FILE` and `threatres resolve`.")


def _print_lookup(found: "Lookup") -> None:
    if not found.history:
        print(f"No registry, list or sensor in the store covers {found.key}. Import their files, or ask with --rdap.")
        return
    print(f"{found.key} ({found.type})\n")
    answers = ({"what": name.replace("_", " "), **vars(answer)} for name, answer in found.answers.items())
    print_table(answers, ("what", "value", "source", "strength", "basis"), widest=80)
    if found.known_benign:
        print(f"\nKnown benign: {printable(found.known_benign)}")
    if found.sightings:
        print("\nSightings")
        print_values(vars(found.sightings))
    for title, others in (("Known victims", found.victims), ("Active together with", found.co_occurring)):
        if others:
            print(f"\n{title}")
            print_table(map(vars, others), ("id", "title", "confidence", "reason"))
    if found.conflicts:
        print("\nConflicts")
    for conflict in found.conflicts:
        claims = (f"{one.role} {printable(one.value)} ({one.source})" for one in conflict.claims)
        print(printable(f"{conflict.attribute} of {conflict.key}: {' against '.join(claims)}"))
    print("\nHistory")
    days = (
        {**vars(one), "first_seen": one.first_seen.date(), "last_seen": one.last_seen.date()} for one in found.history
    )
    print_table(days, ("first_seen", "last_seen", "current", "source", "key", "facts"))
    print()
    print_values({"credits": "; ".join(found.credits), "note": found.notes})
