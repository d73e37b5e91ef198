"""Commands for the whole store: connect, stop, back up, restore and redact."""

import shlex
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, urlencode

import typer

from threatres.cli.output import AsJson, fail_if, open_workspace, print_values, report
from threatres.progress import say
from threatres.review.cli.deciding import Author, decider

app = typer.Typer(name="db", help="Connect to, stop, back up, restore or redact the store.", no_args_is_help=True)


@app.command()
def connect(
    only_url: Annotated[bool, typer.Option("--url", help="Print only the URL.")] = False, as_json: AsJson = False
) -> None:
    """Show how to read the SQL views with a read-only role, and create that role if need be."""
    from threatres.operations.store.sql_access import ROLE, SCHEMA, grant_read_access

    workspace = open_workspace()
    with workspace.connect() as db:
        server = grant_read_access(db)
    place = urlencode({"host": server.host, "port": server.port}, safe="/", quote_via=quote)
    url = f"postgresql://{ROLE}@/{quote(server.database)}?{place}"
    if only_url:
        print(url)
        return
    example = f"psql {shlex.quote(url)} -c 'select victim, date from {SCHEMA}.incidents limit 5'"
    values = {"url": url, **server._asdict(), "user": ROLE, "schema": SCHEMA, "example": example}
    report(values, as_json, lambda _: print_values(values | {"port": str(server.port)}))
    if workspace.settings.database_url:
        say(f"If the server asks for a password, an administrator sets one in psql with: \\password {ROLE}")


@app.command()
def stop() -> None:
    """Stop the embedded server. The next command starts it again."""
    say("Stopped." if open_workspace().server.stop() else "The embedded server is not running.")


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="The file to write.")], as_json: AsJson = False) -> None:
    """Write the store, its payloads and its settings to one file."""
    from threatres.operations.service.backup import backup

    result = backup(open_workspace(), file)
    report(result, as_json)
    fail_if(result.errors)


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(help="A file that `db backup` wrote.")],
    replace: Annotated[bool, typer.Option("--replace", help="Erase what this store holds.")] = False,
    as_json: AsJson = False,
) -> None:
    """Load a backup into an empty store, embedded or outside."""
    from threatres.operations.service.backup import restore

    report(restore(open_workspace(), file, replace), as_json)


@app.command()
def redact(
    record: Annotated[str, typer.Argument(help="A record id, as `show` lists them.")],
    field: Annotated[list[str], typer.Option(help="A field to take out, such as description. Repeat it for more.")],
    reason: Annotated[str, typer.Option(help="It is stored, so leave the personal data out of it.")],
    discard_payloads: Annotated[
        bool, typer.Option("--discard-payloads", help="Delete the bytes of payloads that cannot be edited in place.")
    ] = False,
    author: Author = None,
    as_json: AsJson = False,
) -> None:
    """Take personal data out of one record and its payloads, for good, and resolve again."""
    from threatres.operations.service.redaction import redact
    from threatres.orchestration import pipeline
    from threatres.threats.service.unification import declare_stored_sources

    declare_stored_sources(workspace := open_workspace())
    summary = redact(workspace, record, field, decider(author, reason), discard_payloads)
    report({"group": summary.group, **vars(summary.changes)}, as_json)
    fail_if(pipeline.resolve(workspace).errors)
