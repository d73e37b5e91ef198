"""Raising and sending alerts."""

from typing import Annotated, Any

import typer

from threatres.cli.outcomes import summary
from threatres.cli.output import AsJson, fail_if, open_workspace, print_values, printable, report

app = typer.Typer()


@app.command()
def alert(
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Show what would be raised, and change nothing.")] = False,
    test: Annotated[str | None, typer.Option(metavar="CHANNEL", help="Only send a test message there.")] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try everything unsent now, even what was rejected.")] = False,
    discard: Annotated[
        str | None, typer.Option(metavar="CHANNEL", help="Only give up on what it has not taken.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Raise alerts for the watchlists, and send what is waiting."""
    if dry_run + bool(test) + retry + bool(discard) > 1:
        raise typer.BadParameter("give only one of --dry-run, --test, --retry and --discard")
    workspace = open_workspace()
    if test:
        from threatres.channels.service.outbox import send_test

        send_test(workspace, test)
        report({"channel": test, "accepted": True}, as_json)
    elif discard:
        from threatres.channels import store as outbox

        with workspace.connect() as db:
            report({"channel": discard, "discarded": outbox.discard(db, discard)}, as_json)
    elif dry_run:
        from threatres.alerts.service.alerts import raise_alerts

        raised = raise_alerts(workspace, dry_run=True)
        messages = [{"watchlist": name, "channel": to or None, **one._asdict()} for name, to, one in raised.messages]
        report(raised.figures | {"dry_run": True, "messages": messages}, as_json, _print_preview)
        fail_if(raised.errors)
    else:
        from threatres.channels.store import retry_now
        from threatres.orchestration.common import stages
        from threatres.orchestration.runner import materialize

        if retry:
            with workspace.connect() as db:
                retry_now(db)
        outcome = materialize(workspace, "alert", stages("alert"))
        figures = outcome.assets.get("watchlist_alerts", {})
        report(figures | summary(outcome), as_json, lambda _: print_values(figures))
        fail_if(outcome.errors)


def _print_preview(document: dict[str, Any]) -> None:
    audiences: dict[tuple[str, ...], list[str]] = {}
    for message in document["messages"]:
        audiences.setdefault((message["title"], *message["lines"]), []).append(message["channel"] or "the record")
    for (title, *lines), channels in audiences.items():
        print(printable(title), *(f"  {printable(line)}" for line in lines), f"  To: {printable(channels)}\n", sep="\n")
    print_values({name: value for name, value in document.items() if name != "messages"})
