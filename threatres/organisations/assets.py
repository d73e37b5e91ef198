"""The assets that key the reference lists, and the ties that lists and records state."""

import dagster as dg

from threatres.model.groups import ORGANISATIONS
from threatres.orchestration.common import observations_key
from threatres.orchestration.tables import TableAsset, from_records
from threatres.resolution.assets.checks import lineage_check
from threatres.resolution.assets.factory import resolver_assets
from threatres.store.samples import StoredRows
from threatres.workspace import Workspace


def build(workspace: Workspace) -> dg.Definitions:
    listings = TableAsset(
        "listed_organisations",
        "Each organisation in a reference list, with the names and domains by which it is recognised.",
        ORGANISATIONS,
        StoredRows("listings", order_by="seq desc"),
        columns={
            "record_id": "uuid: The list's record.",
            "name": "text: As the list gives it.",
            "name_keys": "text[]: Its name, aliases and confirmed initials, without endings such as Group.",
            "domains": "text[]: The registrable domains that are its own.",
            "country": "text: An ISO 3166 code, or empty.",
            "sector": "text: One of the sectors of incidents, or empty.",
        },
        deps=[observations_key(ORGANISATIONS)],
        lineage=from_records(ORGANISATIONS, "name", "name_keys", "domains", "country", "sector"),
        preview=("record_id", "source", "country", "sector"),
        figure_prefix="listings_",
    )
    ties = TableAsset(
        "organisation_ties",
        "Parents, subsidiaries, brands and former names, from reference lists and from the words of records.",
        ORGANISATIONS,
        StoredRows("ties"),
        columns={
            "record_id": "uuid: The listing or the report that states the tie.",
            "left_name": "text: An organisation.",
            "relation": "text: What the right one is to it, such as parent, brand or former_name.",
            "right_name": "text: The other organisation.",
            "since": "text: With until, the dates of the tie, where its source gives them.",
        },
        deps=[listings.name, "normalized_observations"],
        lineage={"left_name": [f"{listings.name}.name", "normalized_observations.name"]},
        preview=("record_id", "source", "relation", "since", "until"),
        figure_prefix="ties_",
    )
    checks = [lineage_check(f"{ORGANISATIONS}_lineage")]
    return dg.Definitions(assets=[resolver_assets(ORGANISATIONS, listings, ties, checks=checks)])
