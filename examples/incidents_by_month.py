"""An asset of your own, which Dagster updates after each resolve.

Run it beside threatres with `threatres ui --with examples/incidents_by_month.py`.
"""

import csv

import dagster as dg

from threatres.orchestration.resources import Store

# Dagster's UI has no accounts, so count only what is marked TLP:CLEAR.
QUERY = """select to_char(date, 'YYYY-MM'), count(*) from threatres_views.incidents
    where tlp = 'clear' and date is not null and date_precision <> 'year' group by 1 order by 1"""


@dg.asset(deps=["event_clusters"], group_name="reports", automation_condition=dg.AutomationCondition.eager())
def incidents_by_month(store: Store) -> dg.MaterializeResult[None]:
    """The number of incidents in each month, as a CSV file."""
    with store.connect() as db:
        months = db.execute(QUERY).fetchall()
    path = store.workspace.settings.folder("reports") / "incidents_by_month.csv"
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("month", "incidents"), *months])
    return dg.MaterializeResult(metadata={"path": dg.MetadataValue.path(path), "dagster/row_count": len(months)})


# Dagster's own sensor for automation conditions starts switched off.
after_each_resolve = dg.AutomationConditionSensorDefinition(
    "after_each_resolve",
    target=[incidents_by_month.key],
    default_status=dg.DefaultSensorStatus.RUNNING,
    minimum_interval_seconds=5,
)

defs = dg.Definitions(
    assets=[incidents_by_month],
    sensors=[after_each_resolve],
    resources={"store": Store()},
    executor=dg.in_process_executor,
)
