"""The job and schedule that make an edition each month."""

from datetime import UTC, datetime

import dagster as dg

from threatres.exports.editions.service import NOW, create_edition, has_edition
from threatres.exports.editions.store import published_state
from threatres.orchestration.resources import Store
from threatres.workspace import Workspace


class EditionConfig(dg.Config):
    # By default, the year and the month.
    name: str = ""


@dg.op
def freeze_answers(store: Store, config: EditionConfig) -> dg.Output[None]:
    name = config.name or f"{datetime.now(UTC):%Y-%m}"
    with store.guarded(), store.connect() as db:
        if not config.name and (has_edition(db, name) or not published_state(db, NOW)):
            return dg.Output(None, metadata={"skipped": f"{name} exists already, or nothing is resolved yet"})
        return dg.Output(None, metadata={"edition": create_edition(db, name).name})


@dg.job(name="create_edition")
def edition_job() -> None:
    """Freeze the answers under a name, so that counts and exports from it never change."""
    freeze_answers()


def build(workspace: Workspace) -> dg.Definitions:
    monthly = dg.ScheduleDefinition(
        "monthly_edition", job=edition_job, cron_schedule="45 2 1 * *", default_status=dg.DefaultScheduleStatus.RUNNING
    )
    return dg.Definitions(jobs=[edition_job], schedules=[monthly])
