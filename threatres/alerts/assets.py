"""Watchlist alerts, and the schedule that retries the outbox."""

from collections.abc import Iterator

import dagster as dg

from threatres.alerts.service.alerts import raise_alerts
from threatres.channels.service.outbox import drain, is_due
from threatres.channels.settings import AlertSettings
from threatres.model.groups import INCIDENTS
from threatres.orchestration.common import AFTER_NEW_DATA, KINDS, STAGE, columns, metadata, refusals_as_failures
from threatres.workspace import Workspace

_DELIVERED = dg.AssetCheckSpec(
    "delivered", asset="watchlist_alerts", description="Every channel has taken every message that was queued for it."
)


def build(workspace: Workspace) -> dg.Definitions:
    @dg.asset(
        description="One alert for each incident at a watched supplier, with its updates and corrections.",
        deps=["event_clusters"],
        metadata=columns(
            watchlist="text: The watchlist that raised it.",
            raised_at="timestamptz: When.",
            kind="text: incident, update, correction or digest.",
            tlp="tlp: The highest marking among its sources.",
            title="text: The supplier, and what is claimed or reported.",
            lines="jsonb: The rest of the message, as plain text.",
            data="jsonb: The same for programs, as the generic webhook sends it.",
        ),
        automation_condition=AFTER_NEW_DATA,
        check_specs=[_DELIVERED],
        group_name=INCIDENTS,
        kinds=KINDS,
        tags={STAGE: "alert"},
    )
    def watchlist_alerts() -> Iterator[dg.MaterializeResult[None]]:
        with refusals_as_failures():
            raised = raise_alerts(workspace)
            drained = drain(workspace)
        errors = raised.errors + drained.errors
        counts = {
            "messages_sent": drained.sent,
            "messages_waiting": drained.waiting,
            "messages_rejected": drained.rejected,
        }
        summary = f"{drained.sent} sent, {drained.waiting} waiting, {drained.rejected} rejected"
        delivered = dg.AssetCheckResult(
            passed=not (errors or drained.rejected), description="; ".join([*errors, summary])
        )
        rows = {"dagster/row_count": raised.figures.alerts_total}
        yield dg.MaterializeResult(
            metadata=metadata(raised.figures.reported() | counts | rows), check_results=[delivered]
        )

    @dg.op
    def send_waiting_messages(context: dg.OpExecutionContext) -> None:
        with refusals_as_failures():
            drained = drain(workspace)
        context.add_output_metadata(metadata(drained._asdict()))
        if drained.errors:
            raise dg.Failure("\n".join(drained.errors), allow_retries=False)

    @dg.job(description="Send what is waiting in the outbox.")
    def drain_outbox() -> None:
        send_waiting_messages()

    @dg.schedule(
        job=drain_outbox,
        cron_schedule=workspace.settings.section(AlertSettings).drain_schedule,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def drain_outbox_schedule() -> dg.RunRequest | dg.SkipReason:
        """Retries messages even when no new data arrives."""
        return dg.RunRequest() if is_due(workspace) else dg.SkipReason("no message is due")

    return dg.Definitions(assets=[watchlist_alerts], jobs=[drain_outbox], schedules=[drain_outbox_schedule])
