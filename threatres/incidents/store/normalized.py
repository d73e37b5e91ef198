"""The table of normalised reports, which the resolver, search and screening read."""

import datetime
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import starmap
from typing import Any, NamedTuple

import orjson

from threatres.collect.store.observations import current_observations, last_observation
from threatres.incidents.store.bookmarks import ReportChanges
from threatres.model.batches import batches
from threatres.model.records import REPORT, Observation
from threatres.model.rules import RULES_VERSION
from threatres.normalize.intervals import DAY_LENGTH, Interval, interval_from
from threatres.normalize.listed_names import listed_keys
from threatres.normalize.names import Name
from threatres.normalize.reports import Normalized
from threatres.store.database import Database, array, value
from threatres.store.write_queue import WriteQueue


class NormalizedRow(NamedTuple):
    """A row of `normalized`."""

    seq: int
    record_id: str
    rules_version: int
    masked: bool
    date: datetime.date | None
    date_precision: str | None
    date_meaning: str | None
    name: str
    name_key: str
    alias_keys: list[str] | None
    domain: str | None
    actor: str | None
    tokens: str
    remark_keys: list[str] | None
    party_keys: list[str] | None
    is_address: bool
    cut: bool
    descriptive: bool
    incident_type: str | None
    data_types: list[str] | None
    affected_unit: str | None
    sector: str | None
    host: str | None
    legal_form: str | None
    placeholder: bool
    follow_up: bool
    actors: list[str] | None
    breach_date: datetime.date | None
    breach_precision: str | None
    reported_date: datetime.date | None
    reported_precision: str | None
    listed_keys: list[str] | None


_BATCH_ROWS = 10_000
# Many records share a name, or all their other values. Each is sent as JSON, which is then read once.
_NAME = """json_build_array(n.name, n.name_key, n.tokens, n.alias_keys, n.masked, n.placeholder, n.host, n.remark_keys,
    n.party_keys, n.descriptive, n.cut, n.follow_up, n.is_address, n.legal_form)::text"""
_TERMS = """json_build_array(n.actor, n.date_meaning, n.incident_type, n.data_types, n.affected_unit, n.actors,
    n.sector)::text"""
_DATES = """n.date::text || n.date_precision, n.breach_date::text || n.breach_precision,
    n.reported_date::text || n.reported_precision"""

# Given a value twice, it returns the first object that was equal to it.
_Share = Callable[[Any, Any], Any]


class _Terms(NamedTuple):
    actor: str
    date_meaning: str
    incident_type: str
    data_types: tuple[str, ...]
    affected_unit: str
    actors: frozenset[str]
    sector: str


def read(db: Database, seqs: Collection[int] | None) -> Iterator[tuple[Observation, Normalized | None]]:
    """These observations, or all current reports. One that is not normalised by today's rules comes with None."""
    chosen = (
        "current_observations o" if seqs is None else "unnest(%(seqs)s::bigint[]) seq join observations o using (seq)"
    )
    # The rules go through records by date, and are faster when they lie in memory in that order.
    query = f"""select o.seq, o.record_id, o.source, o.fields, n.seq is not null, n.domain, {_NAME}, {_TERMS}, {_DATES}
        from {chosen} left join normalized n on n.seq = o.seq and n.rules_version = %(version)s
        where o.type = %(type)s order by n.reported_date"""
    parameters = {"seqs": array(seqs or ()), "version": RULES_VERSION, "type": REPORT}
    # Millions of records are held at once, and many have the same texts and words.
    shared: _Share = {}.setdefault
    name_of, terms_of, days_of = cache(partial(_name, shared)), cache(_terms), cache(_days)
    rows = db.cursor().stream(query, parameters, size=_BATCH_ROWS)
    for seq, record_id, source, fields, is_normalized, domain, name, terms, date, breach, reported in rows:
        record = None
        for field, stated in fields.items():
            if type(stated) is str:
                fields[field] = shared(stated, stated)
        if is_normalized:
            actor, meaning, *others = terms_of(terms)
            dates = days_of(date), meaning, days_of(breach), days_of(reported)
            record = Normalized._make((name_of(name), shared(domain, domain) if domain else "", actor, *dates, *others))
        yield Observation(seq, record_id, shared(source, source), REPORT, fields), record


def _name(shared: _Share, document: str) -> Name:
    display, key, tokens, aliases, masked, placeholder, host, remarks, parties, *flags, form = orjson.loads(document)
    split, host, form = tokens.split(), host or "", form or ""
    words = tuple(map(shared, split, split))
    return Name._make(
        (
            *(shared(display, display), shared(key, key), shared(words, words), tuple(aliases or ()), masked),
            *(placeholder, shared(host, host), tuple(remarks or ()), tuple(parties or ()), *flags, shared(form, form)),
        )
    )


def _terms(document: str) -> _Terms:
    actor, meaning, incident_type, data_types, unit, actors, sector = (found or "" for found in orjson.loads(document))
    return _Terms(actor, meaning, incident_type, tuple(data_types), unit, frozenset(actors), sector)


def _days(text: str | None) -> Interval | None:
    """From a first day and a precision, as in `2021-03-01month`."""
    return interval_from(text[:DAY_LENGTH], text[DAY_LENGTH:]) if text else None


def _first_day(days: Interval | None) -> datetime.date | None:
    return datetime.date.fromordinal(days.first) if days else None


def current_versions(db: Database, records: Iterable[str]) -> dict[str, int]:
    """The observation that is normalised for each of these records, resolved or not."""
    query = """select wanted, o.seq from unnest(%s::uuid[]) wanted, lateral (
        select seq from observations o
        where record_id = wanted and exists (select from normalized n where n.seq = o.seq offset 0) offset 0) o"""
    return dict(db.execute(query, [array(records)]).fetchall())


def has_current_rules(db: Database) -> bool:
    """One transaction replaces all outdated rows, so any row shows it."""
    return bool(value(db, "select rules_version = %s from normalized limit 1", [RULES_VERSION]))


def drop_all(db: Database) -> None:
    db.execute("delete from normalized")


def drop_outdated(db: Database, changes: ReportChanges | None) -> None:
    """Without `changes`, every row is looked at."""
    if changes:
        db.execute("delete from normalized where seq = any(%s::bigint[])", [array(changes.removed)])
    else:
        query = "delete from normalized where rules_version <> %s or seq in (select seq from superseded)"
        db.execute(query, [RULES_VERSION])


def awaiting(queue: WriteQueue, changes: ReportChanges | None) -> Iterator[list[Observation]]:
    """The current observations that have no row yet. They come in batches, so that few are in memory at once."""
    seqs = changes.added if changes else range(1, last_observation(queue.when_sent()) + 1)
    lacks_row = "not exists (select from normalized n where n.seq = o.seq offset 0)"
    conditions = (f"o.seq = any('{array(batch)}'::bigint[]) and {lacks_row}" for batch in batches(seqs, _BATCH_ROWS))
    asked = (queue.call(partial(current_observations, types=[REPORT], where=where)) for where in conditions)
    # Each batch is asked for before the last one's rows are queued, so that it does not wait for those to be stored.
    following = next(asked, None)
    while current := following:
        following = next(asked, None)
        yield queue.answer(current)


def add(queue: WriteQueue, normalized: Iterable[tuple[Observation, Normalized]]) -> None:
    queue.copy("normalized", NormalizedRow._fields, starmap(_row, normalized))


def _row(observation: Observation, report: Normalized) -> NormalizedRow:
    name, when = report.name, report.date
    return NormalizedRow(
        seq=observation.seq,
        record_id=observation.record_id,
        rules_version=RULES_VERSION,
        masked=name.masked,
        date=_first_day(when),
        date_precision=when.precision if when else None,
        date_meaning=report.date_meaning if when else None,
        name=name.display,
        name_key=name.key,
        alias_keys=list(name.aliases) or None,
        domain=report.domain or None,
        actor=report.actor or None,
        tokens=" ".join(name.tokens),
        remark_keys=list(name.remarks) or None,
        party_keys=list(name.parties) or None,
        is_address=name.is_address,
        cut=name.cut,
        descriptive=name.descriptive,
        incident_type=report.incident_type or None,
        data_types=list(report.data_types) or None,
        affected_unit=report.affected_unit or None,
        sector=report.sector or None,
        host=name.host or None,
        legal_form=name.legal_form or None,
        placeholder=name.placeholder,
        follow_up=name.follow_up,
        actors=sorted(report.actors) or None,
        breach_date=_first_day(report.breach),
        breach_precision=report.breach.precision if report.breach else None,
        reported_date=_first_day(report.reported),
        reported_precision=report.reported.precision if report.reported else None,
        listed_keys=listed_keys(observation.fields.get("name", ""), name, report.domain) or None,
    )
