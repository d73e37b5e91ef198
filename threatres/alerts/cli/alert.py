"""Raising and sending alerts."""

from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.outcomes import summary
from threatres.cli.output import AsJson, fail_if, open_workspace, print_values, printable, report

if TYPE_CHECKING:
    from threatres.alerts.service.alerts import AlertRun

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
        from threatres.channels.store import outbox

        with workspace.connect() as db:
            report({"channel": discard, "discarded": outbox.discard(db, discard)}, as_json)
    elif dry_run:
        from threatres.alerts.service.alerts import raise_alerts

        raised = raise_alerts(workspace, dry_run=True)
        messages = [
            {"watchlist": entry.watchlist, "channel": entry.channel or None, **vars(entry.message)}
            for entry in raised.messages
        ]
        document = {**raised.figures.reported(), "dry_run": True, "messages": messages}
        report(document, as_json, lambda _: _print_preview(raised))
        fail_if(raised.errors)
    else:
        from threatres.channels.store.outbox import retry_now
        from threatres.orchestration.common import stages
        from threatres.orchestration.runner import materialize

        if retry:
            with workspace.connect() as db:
                retry_now(db)
        outcome = materialize(workspace, "alert", stages("alert"))
        figures = outcome.assets.get("watchlist_alerts", {})
        report(figures | summary(outcome), as_json, lambda _: print_values(figures))
        fail_if(outcome.errors)


def _print_preview(run: "AlertRun") -> None:
    """Print each distinct message once, with the channels that would get it."""
    channels_by_text: dict[tuple[str, ...], list[str]] = {}
    for raised in run.messages:
        text = (raised.message.title, *raised.message.lines)
        channels_by_text.setdefault(text, []).append(raised.channel or "the record")
    for (title, *lines), channels in channels_by_text.items():
        print(printable(title), *(f"  {printable(line)}" for line in lines), f"  To: {printable(channels)}\n", sep="\n")
    print_values({**run.figures.reported(), "dry_run": True})
