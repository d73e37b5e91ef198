"""Have I Been Pwned: its list of breached sites."""

from threatres.model.records import Fields
from threatres.sources.declaration import Endpoint, Source
from threatres.sources.layout import Layout

_BREACHES = "https://haveibeenpwned.com/api/v3/breaches"
_NOT_VICTIMS = {
    "IsSpamList": "spam list",
    "IsMalware": "malware",
    "IsStealerLog": "stealer log",
    "IsFabricated": "fabricated",
}


def _mark_non_victims(fields: Fields) -> None:
    for flag, reason in _NOT_VICTIMS.items():
        if fields.pop(flag, "").lower() == "true":
            fields["not_a_victim"] = reason


SOURCE = Source(
    name="hibp",
    title="Have I Been Pwned",
    kind="directory",
    licence="CC BY 4.0",
    credit="Have I Been Pwned (https://haveibeenpwned.com)",
    reliability="B",
    fresh_days=45,
    key_fields=("occurred", "reported", "domain"),
    endpoint=Endpoint(
        latest=_BREACHES,
        save_by_hand=_BREACHES,
        hosts=("haveibeenpwned.com",),
        seconds_between_requests=6,
        refresh_hours=6,
    ),
    parse=Layout(
        columns={
            "source_id": "Name",
            "name": "Title",
            "domain": "Domain",
            "occurred": "BreachDate",
            "reported": "AddedDate",
            "modified": "ModifiedDate",
            "affected": "PwnCount",
            "description": "Description",
            "data_types": "DataClasses",
            **{flag: flag for flag in _NOT_VICTIMS},
        },
        key=("source_id",),
        ignored=(
            *("LogoPath", "IsVerified", "IsSensitive", "IsRetired"),
            *("IsSubscriptionFree", "Attribution", "DisclosureUrl"),
        ),
        constants={"affected_unit": "accounts"},
        adjust=_mark_non_victims,
    ),
)
