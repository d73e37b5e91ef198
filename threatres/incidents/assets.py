"""The Dagster assets that turn observations into victims and events."""

import dagster as dg

from threatres.collect.store.observations import count_current
from threatres.incidents.fields import STORED_FIELDS, VICTIM_FIELDS, VICTIM_POLICIES
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.entities import VICTIM
from threatres.model.groups import INCIDENTS
from threatres.model.records import REPORT
from threatres.orchestration.common import FIRST_IN_A_RUN, observations_key
from threatres.orchestration.resources import Store
from threatres.orchestration.runs import wait_for_sources
from threatres.orchestration.tables import TableAsset, from_records
from threatres.resolution.assets.checks import BOUNDARY_CHECK, lineage_check, published_check, sample_check
from threatres.resolution.assets.factory import resolver_assets
from threatres.store.samples import StoredRows
from threatres.workspace import Workspace

_NORMALIZED = TableAsset(
    "normalized_observations",
    "Each current record with its name key, domain, masked flag, actor and date.",
    INCIDENTS,
    StoredRows("normalized", order_by="seq desc"),
    columns={
        "record_id": "uuid: The record.",
        "name": "text: The name, cleaned for display.",
        "name_key": "text: What two spellings of a name share.",
        "domain": "text: The registrable domain, unless it is a placeholder or a shared host.",
        "masked": "boolean: Whether the source hid part of the name.",
        "actor": "text: The group, by its canonical name.",
        "date": "date: With date_precision and date_meaning.",
        "sector": "text: One of a short list.",
        "incident_type": "text: What happened, as far as this record shows.",
        "data_types": "text[]: The types of data that it lists.",
        "affected_unit": "text: What its total counts.",
    },
    deps=[observations_key(INCIDENTS)],
    lineage=from_records(INCIDENTS, "name", "name_key", "domain", "masked", "actor", "date"),
    preview=("record_id", "date", "date_meaning", "actor", "masked"),
    total_figure="observations_total",
)
_VICTIMS = TableAsset(
    "victim_registry",
    "Which records are one organisation.",
    INCIDENTS,
    StoredRows("entities", f"type = '{VICTIM}'", "changed_at desc"),
    columns={
        "id": "uuid: Stable. After a merge the other id redirects here.",
        "title": "text: Its short, common name.",
        "records": "integer: How many records name it.",
        "sources": "text[]: The sources of those records.",
        "golden": f"jsonb: Its best known values, as stated: {', '.join((*VICTIM_POLICIES, *VICTIM_FIELDS))}.",
    },
    deps=[_NORMALIZED.name, "listed_organisations"],
    lineage={
        "id": [f"{_NORMALIZED.name}.{column}" for column in ("record_id", "name_key", "domain")],
        "title": [f"{_NORMALIZED.name}.name"],
        "records": [f"{_NORMALIZED.name}.record_id"],
    },
    preview=("id", "records", "sources"),
    figure_prefix="victims_",
    total_figure="victims_total",
)
_EVENTS = TableAsset(
    "event_clusters",
    "Which of a victim's records are one incident. Nothing here verifies that it happened.",
    INCIDENTS,
    StoredRows("events", order_by="date desc nulls last, id"),
    columns={field.name: f"{field.sql_type}: {field.about}" for field in STORED_FIELDS},
    deps=[_VICTIMS.name, _NORMALIZED.name],
    lineage={
        "victim_id": [f"{_VICTIMS.name}.id"],
        **{column: [f"{_NORMALIZED.name}.record_id"] for column in ("id", "records")},
        **{column: [f"{_NORMALIZED.name}.{column}"] for column in ("date", "actor")},
    },
    preview=("id", "date", "actor", "country", "sources", "confidence"),
    public_figures=("skipped_by_reason", "observations_by_source"),
    total_figure="events_total",
)
# It has no preview, because a vendor can be a supplier.
_VENDOR_INCIDENTS = TableAsset(
    "vendor_incidents",
    "Each breach at a vendor with the incidents that it reached, in one row for each record that ties them.",
    INCIDENTS,
    StoredRows("vendor_members"),
    columns={
        "incident_id": "uuid: The vendor incident.",
        "vendor": "text: The vendor's name.",
        "product": "text: The product through which the breach came, if a record names one.",
        "event_id": "uuid: An incident that belongs to it.",
        "role": "text: own, customer or inferred.",
        "record_id": "uuid: The record that says so. An inferred member has none.",
    },
    deps=[_EVENTS.name],
    lineage={"event_id": [f"{_EVENTS.name}.id"]},
)
_CHECKS = (
    published_check(
        "collapse_ratio",
        "Records collapse into events within bounds, with no jump that new data does not explain.",
        "The result is published, with {reduction_percent}% fewer incidents than records.",
    ),
    lineage_check("lineage", blocking=True),
    BOUNDARY_CHECK,
    sample_check(_EVENTS.name),
)


@dg.multi_asset(specs=[_NORMALIZED.spec], op_tags=FIRST_IN_A_RUN)
def normalized_observations(context: dg.AssetExecutionContext, store: Store) -> dg.MaterializeResult[None]:
    wait_for_sources(context)
    with store.guarded() as workspace:
        new = normalize_observations(workspace)
        with store.connect() as db:
            figures = {"observations_total": count_current(db, REPORT), "observations_normalized": new}
        return _NORMALIZED.result(store, figures)


def build(workspace: Workspace) -> dg.Definitions:
    resolved = resolver_assets(INCIDENTS, _VICTIMS, _EVENTS, checks=_CHECKS, by_products=[_VENDOR_INCIDENTS])
    return dg.Definitions(assets=[normalized_observations, resolved])
