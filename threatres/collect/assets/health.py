"""A source's health as an asset check, in words that Dagster may show."""

import re
from collections.abc import Mapping
from typing import Literal

import dagster as dg

from threatres.collect.model import SourceHealth
from threatres.orchestration.checks import CheckFinding
from threatres.orchestration.common import raw_key
from threatres.orchestration.resources import Store
from threatres.sources.declaration import Source

HEALTH = "health"
# What the run that made a check brought. Only a request that was answered well is a reply.
Arrived = Literal["reply", "file", "refused file", "nothing"]
# The aspects that mean that no current data is arriving. The others are warnings.
_DEAD = {"fetch", "freshness"}
_ADVICE = {
    "fetch": "It is asked again at the next poll. `threatres doctor` tests it now.",
    "freshness": "Import a newer file, or set `fresh_days` under `[sources.{name}]` if it is known to have stopped.",
    "volume": "Compare the count with the publisher's own.",
    "fill": "Check whether the publisher has renamed a column.",
    "fields": "If the columns do not matter, list them in `acknowledged` under `[sources.{name}]`.",
    "quarantine": "`threatres status {name}` lists the rows, with the reasons.",
    "periods": "`threatres collect {name} --force` asks for any missing period now.",
    "import": "Put that right, and import the file again.",
}
# What can be said of a restricted source's problem without quoting it.
_CAUSES = {
    r"\bHTTP (\d{3})\b": r"it answered HTTP \1",
    r"Timeout\b|took longer than": "it timed out",
    r"\bConnectError\b": "it could not be reached",
    r"the environment variable \w+ is not set": r"\g<0>",
    r"^no (good reply|new record) (yet|since [\d-]{10})": r"\g<0>",
}
_KINDS_OF_PROBLEM = {
    "fetch": "its reply could not be used",
    "freshness": "it is out of date",
    "volume": "it has an unusual number of records",
    "fill": "a field is often empty",
    "fields": "it has unknown fields",
    "quarantine": "many rows are quarantined",
    "periods": "periods are missing",
    "blocked": "it refuses programs",
    "import": "a file was refused",
}
_ADDRESS_PATH = re.compile(r"(\b[\w-]+(?:\.[\w-]+)+)/\S*")


def health_spec(source: Source) -> dg.AssetCheckSpec:
    about = "New records keep coming, in the usual number and shape, with few in quarantine and no period missing."
    return dg.AssetCheckSpec(HEALTH, asset=raw_key(source.name), description=about)


def shown_problem(store: Store, source: Source, is_public: bool, aspect: str, problem: str) -> str:
    """The problem itself, or else only its cause and where to read the rest."""
    # The further addresses of a source can be ones that the user lists, such as the domains of suppliers.
    names_an_address = source.endpoint and source.endpoint.more and _ADDRESS_PATH.search(problem)
    if is_public and not names_an_address:
        return problem
    causes = (found.expand(cause) for pattern, cause in _CAUSES.items() if (found := re.search(pattern, problem)))
    return f"{next(causes, _KINDS_OF_PROBLEM.get(aspect, 'it has a problem'))}: {store.withhold(problem)}"


def health_finding(name: str, health: SourceHealth, problems: Mapping[str, str], arrived: Arrived) -> CheckFinding:
    """Operations alerts read `problems` and `arrived` from the metadata."""
    # The other problems of a source that is down follow from that.
    advised, coverage = ["fetch"] if "fetch" in problems else problems, health.coverage
    span = (
        f" from {coverage.first_record:%Y-%m-%d} to {coverage.newest_record:%Y-%m-%d}"
        if coverage.first_record and coverage.newest_record
        else ""
    )
    counted = "1 record" if health.records == 1 else f"{health.records:,} records"
    return CheckFinding(
        f"It has {counted}{span} ({coverage.label})." if health.records else "It has no records yet.",
        list(problems.values()),
        " ".join(_ADVICE[aspect].format(name=name) for aspect in advised if aspect in _ADVICE),
        is_warning=not _DEAD & problems.keys(),
        metadata={
            "records": health.records,
            "quarantined": health.quarantined,
            "missing_periods": len(health.missing_periods),
            "problems": dg.MetadataValue.json(dict(problems)),
            "arrived": arrived,
        },
    )
