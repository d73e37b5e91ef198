"""The health of each source, and what it adds."""

from collections.abc import Sequence
from datetime import UTC, datetime

from threatres.collect.rules import periods
from threatres.collect.rules.health import content_problems, staleness
from threatres.collect.settings import CollectSettings, HealthSettings
from threatres.collect.store import fetches, health
from threatres.collect.store.scorecard import scores
from threatres.model.markings import TLP_RANK, Tlp
from threatres.sources.declaration import Source
from threatres.store.clearance import hidden_sources
from threatres.store.database import Database, Row, snapshot
from threatres.workspace import Workspace

_NEVER: Row = dict.fromkeys(
    ("last_attempt", "last_success", "last_request", "last_reply", "as_of", "newest_record", "last_new_record")
) | {"records": 0}
_TERMS = ("title", "kind", "group", "licence", "credit", "reliability", "tlp", "redistributable")
_SHOWN = ("records", "last_attempt", "last_success", "last_new_record", "newest_record")


def status(workspace: Workspace, db: Database, clearance: Tlp = Tlp.RED, only: str | None = None) -> Row:
    """`sources` by name, `stale` with those that should be fresh and are not, and `faults` in their declarations."""
    with snapshot(db):
        chosen = [source for source in _visible(workspace, db, clearance) if only in (None, source.name)]
        sources = source_health(workspace, db, chosen)
    return {
        "sources": sources,
        "stale": [name for name, one in sources.items() if one["state"] == "stale"],
        # A declaration that cannot be read has no known marking.
        "faults": workspace.registry.faults if clearance is Tlp.RED and not only else {},
    }


def source_health(workspace: Workspace, db: Database, sources: Sequence[Source]) -> dict[str, Row]:
    now = datetime.now(UTC)
    limits, collection = workspace.settings.section(HealthSettings), workspace.settings.section(CollectSettings)
    found = {}
    for source, seen in zip(sources, seen_of(db, sources), strict=True):
        is_live = source.enabled and not collection.offline and _has_addresses(workspace, source)
        missing = _missing_periods(db, source, collection) if is_live and seen["last_request"] else []
        arrivals = health.recent_arrivals(db, source.name) if seen["last_attempt"] else []
        problems = content_problems(source, arrivals, limits)
        if is_live or (source.enabled and source.fresh_days and not source.endpoint and seen["last_success"]):
            problems["freshness"] = staleness(source, seen, now, limits)
        problems["periods"] = f"{len(missing)} periods are missing, from {missing[0]}" if missing else ""
        problems = {aspect: problem for aspect, problem in problems.items() if problem}
        found[source.name] = {
            "state": _state(source, seen, problems),
            "mode": "live" if is_live else "files",
            **{name: seen[name] for name in _SHOWN},
            "polled": bool(seen["last_request"]),
            "quarantined": sum(one["rows"] for one in health.quarantined(db, source.name)) if arrivals else 0,
            "missing_periods": missing,
            "problems": problems,
            "note": source.note,
            **{term: getattr(source, term) for term in _TERMS},
        }
    return found


def quarantine(workspace: Workspace, db: Database, name: str, clearance: Tlp = Tlp.RED) -> list[Row]:
    """A source's rows that were set aside, with the reason."""
    return health.quarantined(db, name) if name in {one.name for one in _visible(workspace, db, clearance)} else []


def scorecard(db: Database, clearance: Tlp = Tlp.RED) -> list[Row]:
    """For each source: what only it reports, how early it is, and how much it copies."""
    with snapshot(db):
        return [
            one
            | {
                "only_here_percent": _percent(one["only_here"], one["events"]),
                "first_percent": _percent(one["first"], one["compared"]),
                "copied_percent": _percent(one["copied"], one["events"]),
            }
            for one in scores(db, hidden_sources(db, clearance))
        ]


def _percent(part: int, whole: int) -> float | None:
    return round(100 * part / whole, 1) if whole else None


def _visible(workspace: Workspace, db: Database, clearance: Tlp) -> list[Source]:
    hidden = hidden_sources(db, clearance)
    sources = workspace.registry.sources.values()
    return [one for one in sources if TLP_RANK[one.tlp] <= TLP_RANK[clearance] and one.name not in hidden]


def _has_addresses(workspace: Workspace, source: Source) -> bool:
    """A source that asks only for what the user lists has nothing to fetch while that list is empty."""
    endpoint = source.endpoint
    return bool(endpoint and (endpoint.latest or (endpoint.more and any(endpoint.more(workspace.settings)))))


def seen_of(db: Database, sources: Sequence[Source]) -> list[Row]:
    """When things last happened to each source, and what it holds."""
    names = [source.name for source in sources]
    activity, holdings = health.activity(db, names), health.holdings(db, names)
    return [_NEVER | activity.get(name, {}) | holdings.get(name, {}) for name in names]


def _missing_periods(db: Database, source: Source, collection: CollectSettings) -> list[str]:
    assert source.endpoint
    progress = fetches.progress(db, source)
    if source.endpoint.month or source.endpoint.history:
        return [
            request.period for request in periods.missing_requests(source.endpoint, collection.history_start, progress)
        ]
    # Only a file can fill a gap in a feed that offers no history.
    imported = progress.done.get(fetches.FILE)
    return [
        f"{before:%Y-%m-%d}/{after:%Y-%m-%d}" for before, after in progress.gaps if not imported or imported < after
    ]


def _state(source: Source, seen: Row, problems: Row) -> str:
    if "freshness" in problems:
        return "stale"
    if not source.enabled:
        return "off"
    if problems:
        return "degraded"
    return "ok" if seen["last_success"] else "empty"
