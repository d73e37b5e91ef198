"""The one statement of what a reader may see, table by table. `reader_views.py` turns it into views."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from threatres.model.entities import DECLINED, EVENT, JUDGED_DIFFERENT, VICTIM
from threatres.model.groups import LIBRARY
from threatres.model.records import REPORT


@dataclass(frozen=True)
class Visibility:
    """SQL about a row `t` of one table. The tables that it names are the whole ones."""

    # The condition for the row to be shown.
    rows: str
    # What is shown in place of a column that can give away something hidden.
    columns: Mapping[str, str] = field(default_factory=dict)
    # A table of the same rows as they are at lower clearances. The one for the reader is shown in place of the row.
    lower: str | None = None


# The functions are in `reader_functions.py`. A test of one that comes first spares planning and running the rest.
_SOME_SOURCE_IS_HIDDEN = "hidden_sources() <> '{}'"
_WITHIN_CLEARANCE = "t.tlp <= reader_clearance()"


def own_marking(row: str) -> str:
    """SQL for the marking that an observation states for itself. Null if it states none."""
    stated = f"{row}.fields ->> 'tlp'"
    return f"case when {stated} = any(enum_range(null::tlp)::text[]) then ({stated})::tlp end"


def has_record_marked(source: str, marking: str) -> str:
    """SQL for whether a source has a record that states this marking. The limit makes it one probe of an index."""
    return f"(select true from observations where fields ->> 'tlp' = {marking}::text and source = {source} limit 1)"


def is_marking_version(observation: str, member: str) -> str:
    """Whether an observation is the member's resolved or current version. So a raised marking counts at once."""
    return f"""{observation}.record_id = {member}.record_id and ({observation}.seq = {member}.observation
        or not exists (select from superseded where seq = {observation}.seq))"""


def _hidden_observation(row: str) -> str:
    # The library's TLP is a default. A document's own overrides it.
    by_source = f"{row}.source = any(hidden_sources()) and not ({row}.source = '{LIBRARY}' and {row}.fields ? 'tlp')"
    # Reading `fields` slows down counting, and no catalogue marks single reports. Other records are always read,
    # since the first marked one may be stored while a query is being planned.
    may_be_marked = f"reader_clearance() < 'red' and (some_marking_is_hidden() or {row}.type <> '{REPORT}')"
    return f"""({_SOME_SOURCE_IS_HIDDEN} and {by_source}
        or {may_be_marked} and {row}.fields ->> 'tlp' = any(hidden_markings()))"""


def _in_owning_group(row: str) -> str:
    return f"(reader_groups() is null or {row}.owning_group is null or {row}.owning_group = any(reader_groups()))"


def _rests_on_no_marked_record(entity_id: str) -> str:
    """Summaries can leave out a source but not one record, so a hidden record hides its victim and all its events."""
    return f"""(partly_hidden_catalogues() = '{{}}' or not exists (
        select from observations marked
            join members own on {is_marking_version("marked", "own")}
            join members beside on beside.entity_id = own.entity_id
            join members other on other.record_id = beside.record_id
        where marked.fields ->> 'tlp' = any(hidden_markings()) and marked.source = any(partly_hidden_catalogues())
            and own.entity_type = '{VICTIM}' and other.entity_id = {entity_id}))"""


def _visible_entity(row: str) -> str:
    # Sources are checked as well as `tlp`, so that marking a source takes effect before the next resolve. The `tlp`
    # of a victim or an event is only that of its sources, so its records are checked too.
    return f"""(({row}.tlp <= reader_clearance() or {row}.type in ('{VICTIM}', '{EVENT}'))
        and not ({_SOME_SOURCE_IS_HIDDEN} and array_remove({row}.sources, '{LIBRARY}') && hidden_sources())
        and {_rests_on_no_marked_record(f"{row}.id")} and {_in_owning_group(row)})"""


def _sees_sources(row: str) -> str:
    return f"not ({_SOME_SOURCE_IS_HIDDEN} and {row}.sources && hidden_sources())"


def _visible_event(row: str) -> str:
    return f"{_sees_sources(row)} and {_rests_on_no_marked_record(f'{row}.id')}"


def _sees_observation(seq: str) -> str:
    return f"(not some_record_is_hidden() or not exists (select from hidden_observations h where h.seq = {seq}))"


def _sees_record(record_id: str) -> str:
    return f"(not some_record_is_hidden() or not exists (select from hidden_records h where h.record_id = {record_id}))"


def _sees_entity(entity_id: str) -> str:
    return f"exists (select from entities e where e.id = {entity_id} and {_visible_entity('e')})"


def _has_no_hidden_part(lower_table: str) -> str:
    """Whether the row `t` rests on nothing hidden. An event's values can come from its victim's other records."""
    return f"""not exists (select from {lower_table} l
        where {_SOME_SOURCE_IS_HIDDEN} and l.id = t.id and l.next_based_on && hidden_sources())"""


def _sees_earlier_event(condition: str = "true") -> str:
    return f"""(not {_SOME_SOURCE_IS_HIDDEN} or exists (select from events earlier
        where earlier.victim_id = t.victim_id and earlier.id <> t.id and earlier.date <= t.date
            and {_visible_event("earlier")} and {condition}))"""


# About a row `t` of a `lower` table: the reader may see all that it is based on, and not all that the next one is.
_SEES_LOWER_ROW = f"not t.based_on && hidden_sources() and {_rests_on_no_marked_record('t.id')}"
LOWER_ROW_IS_SHOWN = f"({_SOME_SOURCE_IS_HIDDEN} and t.next_based_on && hidden_sources() and {_SEES_LOWER_ROW})"

# The reason for a near miss can quote any record of the two victims, or a decision on them.
_SEES_BOTH_SIDES = f"""(not some_record_is_hidden() or t.type <> '{DECLINED}' or not exists (select from members m
    where m.record_id in (t.from_record, t.to_record) and not {_sees_entity("m.entity_id")}))"""
_LINK_TEXTS = {
    "reason": f"""case when {_SEES_BOTH_SIDES} then t.reason
        when starts_with(t.reason, '{JUDGED_DIFFERENT}') then '{JUDGED_DIFFERENT}' else 'they are kept apart' end""",
    "evidence": f"case when {_SEES_BOTH_SIDES} then t.evidence else split_part(t.evidence, ':', 1) end",
}

# Views with no table of their name. The store's owner can query them too.
HELPER_VIEWS = {
    # Only the ids of what is hidden, for a query that must take it out of something else.
    "hidden_observations": f"select seq, record_id from observations o where {_hidden_observation('o')}",
    # Records that are hidden in their current version, or in the one that was last resolved. Only a marking of
    # its own can differ between a record's versions.
    "hidden_records": """select record_id from hidden_observations h
        where not some_marking_is_hidden() or not exists (select from superseded s where s.seq = h.seq)
            or exists (select from members m where (m.record_id, m.observation) = (h.record_id, h.seq))""",
    # The entities of which the reader sees every record. Only these can be merged or split by that reader.
    "whole_entities": f"select id from entities t where {_visible_entity('t')}",
    # Links that rest on no hidden record. Unlike `links`, either end may be an entity that has other, hidden records.
    "record_links": f"""select id, scope, entity_type, type, from_id, to_id, from_record, to_record, confidence,
            {", ".join(f"{shown} as {name}" for name, shown in _LINK_TEXTS.items())}
        from links t where {_sees_record("t.from_record")} and {_sees_record("t.to_record")}""",
}

OWNER_ONLY = Visibility("false")
_OBSERVATION = Visibility(f"{_hidden_observation('t')} is not true")
_MARKED = Visibility(_WITHIN_CLEARANCE)
# A file's name, its counts and its quarantined rows can tell of any record in it.
_PAYLOAD = Visibility("t.source <> all(hidden_sources() || partly_hidden_sources())")
_PAIR_OF_RECORDS = Visibility(f"{_sees_record('t.left_record')} and {_sees_record('t.right_record')}")
_SEES_ALL_MARKINGS = "reader_clearance() = 'red'"
_LOWER_ROW = Visibility(_SEES_LOWER_ROW, {"next_based_on": "null::text[]"})
_SEES_WATCHLIST = f"t.watchlist in (select name from watchlists w where {_in_owning_group('w')})"
_SEES_QUOTED_SOURCES = f"{_WITHIN_CLEARANCE} and not t.sources && hidden_sources()"

VISIBILITY = {
    # What was received.
    "sources": Visibility(
        f"""{_WITHIN_CLEARANCE} or t.name = '{LIBRARY}' and (select true from observations o
            where o.source = '{LIBRARY}' and {_hidden_observation("o")} is not true limit 1)"""
    ),
    "fetches": _PAYLOAD,
    "parses": _PAYLOAD,
    "arrivals": _PAYLOAD,
    "quarantine": _PAYLOAD,
    "observation_counts": _PAYLOAD,
    "record_aliases": _PAYLOAD,
    "observations": _OBSERVATION,
    "current_observations": _OBSERVATION,
    "superseded": Visibility(_sees_observation("t.seq")),
    # These times come from the arrivals of its files.
    "sightings": Visibility(
        _sees_observation("t.seq"),
        {name: f"case when {_PAYLOAD.rows} then t.{name} end" for name in ("first_seen", "last_seen", "times_seen")},
    ),
    "normalized": Visibility(_sees_observation("t.seq")),
    "listings": Visibility(_sees_observation("t.seq")),
    "listing_keys": Visibility(_sees_observation("t.seq")),
    "ties": Visibility(_sees_observation("t.seq")),
    "redactions": Visibility(_sees_record("t.record_id")),
    "redacted_quarantine": OWNER_ONLY,
    # What resolution derives.
    "resolves": Visibility(
        "true",
        {name: f"case when {_SEES_ALL_MARKINGS} then t.{name} else '{{}}' end" for name in ("population", "figures")}
        | {
            name: f"case when {_SEES_ALL_MARKINGS} or t.{name} is null then t.{name} else 'see the log' end"
            for name in ("held_because", "sample_due")
        },
    ),
    "entities": Visibility(
        f"{_visible_entity('t')} and {_has_no_hidden_part('lower_entities')}", lower="lower_entities"
    ),
    "lower_entities": _LOWER_ROW,
    "members": Visibility(
        _sees_observation("t.observation"),
        {name: f"case when {_sees_record('t.matched')} then t.{name} end" for name in ("rule", "matched", "evidence")},
    ),
    "skips": Visibility(_sees_observation("t.observation")),
    # A record of a hidden source hides its entity. One with a marking of its own need not, so it is checked too.
    "links": Visibility(
        f"""{_sees_entity("t.from_id")} and {_sees_entity("t.to_id")} and (
            not some_marking_is_hidden() or {_sees_record("t.from_record")} and {_sees_record("t.to_record")})""",
        _LINK_TEXTS,
    ),
    "events": Visibility(
        f"{_visible_event('t')} and {_has_no_hidden_part('lower_events')}",
        # For the time between raising a source's marking and the next resolve, when there are no lower rows yet.
        {
            "repeat_victim": f"t.repeat_victim and {_sees_earlier_event()}",
            "possibly_recycled": f"t.possibly_recycled and {_sees_earlier_event('earlier.actor <> t.actor')}",
        },
        lower="lower_events",
    ),
    "vendor_members": Visibility(
        f"""{_sees_sources("t")} and (t.tlp is null or {_WITHIN_CLEARANCE})
            and (partly_hidden_catalogues() = '{{}}' or {_sees_record("t.record_id")})""",
        {"leads": "null::text[]"},
    ),
    "vendor_mentions": OWNER_ONLY,
    "vendor_inputs": OWNER_ONLY,
    "lower_events": _LOWER_ROW,
    # They count every record. A reader who is shown none gets the same counts from the other views.
    **dict.fromkeys(("event_tallies", "bulk_loads"), Visibility("not some_record_is_hidden()")),
    "golden_values": Visibility(_sees_entity("t.entity_id")),
    "facts": _MARKED,
    "threat_entities": Visibility(_sees_entity("t.id")),
    "threat_names": Visibility(_sees_entity("t.entity_id")),
    "holders": Visibility(_sees_entity("t.id")),
    **dict.fromkeys(("neighbourhoods", "spellings", "word_counts", "posting_days", "corpus_state"), OWNER_ONLY),
    "report_bookmarks": OWNER_ONLY,
    "spelling_keys": OWNER_ONLY,
    "audited_writes": OWNER_ONLY,
    "clean_audits": OWNER_ONLY,
    # Decisions. An action is undone as a whole, so it is shown only when all that it names is. Any record of a victim
    # may have stated the tie that was untied.
    "decisions": Visibility(
        f"""not exists (select from decisions part, unnest(array[part.left_record, part.right_record]) named (record_id)
            where part.action = t.action and (
                exists (select from hidden_observations h where h.record_id = named.record_id)
                or part.verdict <> 'corrected' and exists (select from members m where m.record_id = named.record_id
                    and m.entity_type = case part.verdict when 'untied' then '{VICTIM}' else part.entity_type end
                    and not {_sees_entity("m.entity_id")})))"""
    ),
    "decisions_in_force": _PAIR_OF_RECORDS,
    "decided_entities": _PAIR_OF_RECORDS,
    "identity_verdicts": _PAIR_OF_RECORDS,
    "judge_answers": _PAIR_OF_RECORDS,
    "disputes": Visibility(
        f"""exists (select from links l
            where l.id = t.item and {_sees_entity("l.from_id")} and {_sees_entity("l.to_id")})"""
    ),
    # Watchlists and alerts.
    "watchlists": Visibility(_in_owning_group("t")),
    "suppliers": Visibility(_SEES_WATCHLIST),
    "former_suppliers": Visibility(_SEES_WATCHLIST),
    "supplier_matches": Visibility(f"{_SEES_WATCHLIST} and {_SEES_QUOTED_SOURCES} and is_for_reader(t.readers)"),
    "watchlist_matches": Visibility(f"{_SEES_WATCHLIST} and {_SEES_QUOTED_SOURCES}"),
    "dismissals": Visibility(f"{_SEES_WATCHLIST} and {_WITHIN_CLEARANCE} and {_sees_record('t.records[1]')}"),
    # Alerts and messages outlive their watchlist, so they have its group themselves.
    "alerts": Visibility(f"{_in_owning_group('t')} and {_SEES_QUOTED_SOURCES} and is_for_reader(t.readers)"),
    "alert_log": Visibility(f"{_in_owning_group('t')} and {_SEES_QUOTED_SOURCES}"),
    "outbox": Visibility(f"{_in_owning_group('t')} and {_SEES_QUOTED_SOURCES}"),
    "supplier_lookups": OWNER_ONLY,
    "matching_bookmark": OWNER_ONLY,
    "audiences": OWNER_ONLY,
    "alert_threads": OWNER_ONLY,
    "operation_statuses": OWNER_ONLY,
    "exported_versions": OWNER_ONLY,
    "edition_rows": OWNER_ONLY,
    "edition_caveats": _MARKED,
    **dict.fromkeys(("taxii_objects", "taxii_refreshes"), Visibility("t.clearance <= reader_clearance()")),
}

# Views that are defined again over the reader's views, so that they are computed from visible rows alone.
# Each comes after those that it reads.
RECOMPUTED = ("conflicts", "actor_ties", "event_entities", "watchlist_events")

# Tables that every reader queries whole, each with the reason why that is safe.
OPEN_TO_ALL = {
    **dict.fromkeys(("accounts", "tokens", "sign_in_attempts"), "signing in reads them before the reader is known"),
    **dict.fromkeys(
        ("migrations", "entity_types", "multi_valued", "editions"), "they describe the store, and hold no record"
    ),
    **dict.fromkeys(("payloads", "redacted_payloads", "retired_ids", "merged_sides"), "they hold only ids and times"),
    "leak_hosts": "every one of them must be scrubbed from what any reader sees",
    "unification_rules": "only administrators are shown the rule, and not when it names a hidden source",
}
