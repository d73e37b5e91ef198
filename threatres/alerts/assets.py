"""Watchlist alerts and monthly reports, and the schedule that retries the outbox."""

from collections.abc import Iterator

import dagster as dg

from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.service.report import has_due_reports, queue_monthly_reports
from threatres.channels.service.outbox import DrainResult, drain, is_due
from threatres.channels.settings import AlertSettings
from threatres.model.groups import INCIDENTS
from threatres.orchestration.checks import CheckFinding
from threatres.orchestration.common import FIRST_IN_A_RUN
from threatres.orchestration.resources import Store
from threatres.orchestration.tables import TableAsset
from threatres.store.samples import StoredRows
from threatres.workspace import Workspace

# It has no preview, because every alert is about a supplier.
_ALERTS = TableAsset(
    "watchlist_alerts",
    "One alert for each incident at a watched supplier, with its updates and corrections.",
    INCIDENTS,
    StoredRows("alerts"),
    columns={
        "watchlist": "text: The watchlist that raised it.",
        "raised_at": "timestamptz: When.",
        "kind": "text: incident, update, correction or digest.",
        "tlp": "tlp: The highest marking among its sources.",
        "title": "text: The supplier, and what is claimed or reported.",
        "lines": "jsonb: The rest of the message, as plain text.",
        "data": "jsonb: The same for programs, as the generic webhook sends it.",
    },
    deps=["event_clusters"],
    lineage={"data": [f"event_clusters.{column}" for column in ("id", "victim_id", "date", "actor", "sources")]},
    stage="alert",
)
_DELIVERED = dg.AssetCheckSpec(
    "delivered", asset=_ALERTS.key, description="Every channel has taken every message that was queued for it."
)


@dg.multi_asset(specs=[_ALERTS.spec], check_specs=[_DELIVERED], op_tags=FIRST_IN_A_RUN)
def watchlist_alerts(store: Store) -> Iterator[dg.MaterializeResult[None] | dg.AssetCheckResult]:
    with store.guarded(private_refusals=True) as workspace:
        raised = raise_alerts(workspace)
        drained = _send(workspace)
        result = _ALERTS.result(store, raised.figures.reported() | _message_counts(drained))
    yield result
    yield _delivery(store, drained._replace(errors=raised.errors + drained.errors)).result(_DELIVERED.key)


def _send(workspace: Workspace) -> DrainResult:
    """Queue the monthly reports that are due, and send all that waits."""
    errors = []
    if has_due_reports(workspace):
        # The templates are slow to import, and most runs need none.
        from threatres.alerts.pages.report_file import report_html

        errors = queue_monthly_reports(workspace, report_html)
    drained = drain(workspace)
    return drained._replace(errors=errors + drained.errors)


def _message_counts(drained: DrainResult) -> dict[str, int]:
    return {"messages_sent": drained.sent, "messages_waiting": drained.waiting, "messages_rejected": drained.rejected}


def _delivery(store: Store, drained: DrainResult) -> CheckFinding:
    counts = f"{drained.sent} sent, {drained.waiting} waiting, {drained.rejected} rejected"
    # An error can name a watchlist, and a service's reply can repeat the message.
    errors = [f"not delivered: {store.withhold(error)}" for error in drained.errors]
    return CheckFinding(
        f"Every message that was due is delivered: {counts}.",
        [*errors, counts] if errors or drained.rejected else [],
        "Mend the channel, try it with `threatres alert --test CHANNEL`, and then run `threatres alert --retry`.",
    )


@dg.op
def send_waiting_messages(store: Store) -> dg.Output[None]:
    with store.guarded(private_refusals=True) as workspace:
        drained = _send(workspace)
    if drained.errors:
        raise _delivery(store, drained).failure()
    return dg.Output(None, metadata=_message_counts(drained))


@dg.job
def drain_outbox() -> None:
    """Send what is waiting in the outbox."""
    send_waiting_messages()


def build(workspace: Workspace) -> dg.Definitions:
    @dg.schedule(
        job=drain_outbox,
        cron_schedule=workspace.settings.section(AlertSettings).drain_schedule,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def drain_outbox_schedule(store: Store) -> dg.RunRequest | dg.SkipReason:
        """Retries messages, and sends monthly reports, even when no new data arrives."""
        with store.guarded(private_refusals=True) as workspace:
            is_needed = is_due(workspace) or has_due_reports(workspace)
            return dg.RunRequest() if is_needed else dg.SkipReason("no message is due")

    return dg.Definitions(assets=[watchlist_alerts], jobs=[drain_outbox], schedules=[drain_outbox_schedule])
