"""Comparitech's confirmed ransomware attacks, one file a month."""

from datetime import date

from threatres.model.records import Fields
from threatres.sources.declaration import Endpoint, Index, ListedPeriod, Listing, Source
from threatres.sources.layout import Layout
from threatres.tables.unpack import decode, read_json

_MONTHS = "https://ransomware.comparitech.com/data/incidents/observations"


def _add_unit(fields: Fields) -> None:
    """Its `records_affected` is the number of people who were notified."""
    if "affected" in fields:
        fields["affected_unit"] = "people"


def _manifest(data: bytes) -> Listing:
    months = read_json(decode(data))["data"]["periods"]
    return Listing(tuple(ListedPeriod(str(month["period"]), int(month["incident_count"])) for month in months))


SOURCE = Source(
    name="comparitech",
    title="Comparitech",
    kind="press",
    licence="Comparitech data licence: use with citation (https://ransomware.comparitech.com/data-license)",
    credit="Data from Comparitech Ransomware Intelligence Platform (ransomware.comparitech.com)",
    reliability="B",
    fresh_days=21,
    key_fields=("occurred",),
    endpoint=Endpoint(
        latest="",
        month=lambda first: f"{_MONTHS}/{first:%Y-%m}.json",
        first_month=date(2018, 1, 1),
        refresh_hours=24,
        # An attack is filed under the month in which it happened, often long after. The manifest's counts show where.
        index=Index(f"{_MONTHS}/manifest.json", _manifest),
        # An edit changes no count.
        revisit_days=30,
        missing_is_empty=True,
        hosts=("ransomware.comparitech.com",),
    ),
    parse=Layout(
        columns={
            "source_id": "slug",
            "name": "organization_name",
            "occurred": "occurred_month",
            "modified": "updated_at",
            "actor": "groups.name",
            "country": "location.country",
            "region": "location.admin_area",
            "sector": "sectors.name",
            "affected": "impact.records_affected",
            "reference": "sources.url",
        },
        key=("source_id",),
        ignored=(
            *("date_precision", "confirmation_status", "location", "sectors", "groups", "impact", "evidence"),
            *("sources", "data_url", "rendered_page"),
        ),
        constants={"cause": "Ransomware"},
        adjust=_add_unit,
    ),
)
