"""What each audience of a watchlist has been told. An audience is a channel, or the log that one clearance reads."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from threatres.alerts.rules.lifecycle import Thread, ToldRecord
from threatres.alerts.rules.repeats import RecordFacts
from threatres.model.markings import Tlp
from threatres.screening.rules.ties import Relation
from threatres.store.database import Database, columns_of, copy_rows, fetch_all, json_text

# Stands for the watchlist's own log of alerts, as it is written for those who are cleared for everything.
ALERT_LOG = ""
_LOGS = {level: ALERT_LOG if level is Tlp.RED else f"(the log up to {level})" for level in Tlp}


@dataclass(frozen=True)
class Audience:
    """As of the last time that alerts were raised for it."""

    channel: str
    clearance: Tlp
    # Records up to this observation are history to it.
    last_observation: int
    # The revision of the watchlist, and the last generation of its matches that it has been told all about.
    revision: int
    generation: int
    # A digest of the rules that it was told under. None until its first run.
    rules: str | None

    @property
    def is_log(self) -> bool:
        return self.channel in _LOGS.values()


def audiences(db: Database, watchlist: str) -> list[Audience]:
    """The lowest clearance first."""
    query = f"select {columns_of(Audience)} from audiences where watchlist = %s order by clearance, channel"
    return fetch_all(db, Audience, query, [watchlist])


def keep_only(db: Database, watchlist: str, channels: Sequence[str], last_observation: int) -> None:
    """Give a watchlist its log and these channels. For those that are new, history ends at `last_observation`."""
    query = "delete from audiences where watchlist = %s and channel <> all(%s)"
    db.execute(query, [watchlist, [*_LOGS.values(), *channels]])
    query = """insert into audiences (watchlist, channel, clearance, last_observation)
        select %s, unnest(%s::text[]), 'red', %s on conflict do nothing"""
    db.execute(query, [watchlist, [ALERT_LOG, *channels], last_observation])


def split_log(db: Database, watchlist: str, shared: Audience, clearance: Tlp) -> None:
    """Give readers up to `clearance` a log of their own. It starts from what they saw of the shared one."""
    given = {"watchlist": watchlist, "shared": shared.channel, "own": _LOGS[clearance], "clearance": clearance.value}
    where = "where (watchlist, channel) = (%(watchlist)s, %(shared)s)"
    kept = "last_observation, revision, generation, rules"
    db.execute(
        f"""insert into audiences (watchlist, channel, clearance, {kept})
        select watchlist, %(own)s, %(clearance)s, {kept} from audiences {where}""",
        given,
    )
    db.execute(
        f"""insert into alert_threads (watchlist, channel, supplier_key, id, summary, tlp, records)
        select watchlist, %(own)s, supplier_key, id, summary, tlp, records from alert_threads {where}
            and tlp <= %(clearance)s""",
        given,
    )


def save(db: Database, watchlist: str, audience: Audience) -> None:
    query = """update audiences set clearance = %(clearance)s, last_observation = %(last_observation)s,
            revision = %(revision)s, generation = %(generation)s, rules = %(rules)s
        where (watchlist, channel) = (%(watchlist)s, %(channel)s)"""
    db.execute(query, asdict(audience) | {"watchlist": watchlist, "clearance": audience.clearance.value})


def threads(db: Database, watchlist: str, channel: str, suppliers: Collection[str]) -> dict[str, list[Thread]]:
    """By supplier key."""
    query = """select supplier_key, id, summary, tlp, records from alert_threads
        where (watchlist, channel) = (%s, %s) and supplier_key = any(%s) order by id"""
    found: dict[str, dict[str, Thread]] = {}
    for key, thread_id, summary, tlp, records in db.execute(query, [watchlist, channel, list(suppliers)]).fetchall():
        # Two suppliers that the user has made into one can each bring the same thread.
        thread = found.setdefault(key, {}).setdefault(thread_id, Thread(thread_id, {}, summary, Tlp(tlp)))
        thread.records |= {record_id: _from_json(document) for record_id, document in records.items()}
    return {key: list(by_id.values()) for key, by_id in found.items()}


def replace_threads(db: Database, watchlist: str, channel: str, by_supplier: Mapping[str, Sequence[Thread]]) -> None:
    query = "delete from alert_threads where (watchlist, channel) = (%s, %s) and supplier_key = any(%s)"
    db.execute(query, [watchlist, channel, list(by_supplier)])
    rows = (
        (watchlist, channel, key, thread.id, thread.summary, thread.tlp.value, _to_json(thread.records))
        for key, its_threads in by_supplier.items()
        for thread in its_threads
    )
    copy_rows(db, "alert_threads", ("watchlist", "channel", "supplier_key", "id", "summary", "tlp", "records"), rows)


def _to_json(records: Mapping[str, ToldRecord]) -> str:
    return json_text(
        {
            record_id: told.facts._asdict() | {"relation": told.relation, "is_repeat": told.is_repeat}
            for record_id, told in records.items()
        }
    )


def _from_json(document: dict[str, Any]) -> ToldRecord:
    relation, is_repeat = Relation(document.pop("relation")), document.pop("is_repeat")
    return ToldRecord(RecordFacts(**document), relation, is_repeat)
