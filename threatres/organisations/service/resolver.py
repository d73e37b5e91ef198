"""Keeps the keyed listings and ties up to date. It reads only the observations that arrived since its last run."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from threatres.collect.store import fetches, observations
from threatres.model.groups import INCIDENTS
from threatres.model.records import Observation
from threatres.model.rules import RULES_VERSION
from threatres.organisations.model.listings import INDEX_VERSION, Listing
from threatres.organisations.model.ties import IndexedTie
from threatres.organisations.rules.listings import index_listing, listed_ties
from threatres.organisations.rules.wording import worded_ties
from threatres.organisations.store import index
from threatres.resolution.service.resolver import Inputs, Resolver, Result
from threatres.store.database import Database


@dataclass(frozen=True)
class _IndexFigures:
    listings_processed: int
    ties_created: int
    # A redaction changes an observation in place, so all is derived again after one.
    last_redaction: int


def _compute(inputs: Inputs) -> Result:
    return Result([], {}, lambda: asdict(_update(inputs)), {})


def _update(inputs: Inputs) -> _IndexFigures:
    db, accepted, last_redaction = inputs.db, inputs.accepted, index.last_redaction(inputs.db)
    if accepted and not inputs.whole and accepted.figures["last_redaction"] == last_redaction:
        seen = accepted.last_observation
    else:
        index.clear(db)
        seen = 0
    stated = ((observation, Listing.from_fields(observation.fields)) for observation in index.listings_after(db, seen))
    listings = [(observation, listing) for observation, listing in stated if not listing.withdrawn]
    ties = list(_ties(listings, index.worded_records_after(db, seen)))
    index.add_listings(db, [(observation, index_listing(listing)) for observation, listing in listings])
    index.add_ties(db, ties)
    index.analyze_after(db, len(listings))
    return _IndexFigures(len(listings), len(ties), last_redaction)


def _ties(
    listings: Sequence[tuple[Observation, Listing]], reports: Sequence[index.WordedRecord]
) -> Iterator[tuple[Observation | index.WordedRecord, IndexedTie]]:
    for observation, listing in listings:
        yield from ((observation, tie) for tie in listed_ties(listing, observation.source, observation.record_id))
    for report in reports:
        worded = worded_ties(report.record_id, report.name, report.description, is_claim=report.kind == "claim")
        yield from ((report, tie) for tie in worded)


def _state_of_reports(db: Database) -> str:
    sources = fetches.stored_sources(db)
    return observations.state_of(db, [name for name in sources if sources[name].asset_group == INCIDENTS])


RESOLVER = Resolver(_compute, rules=lambda _: (RULES_VERSION, INDEX_VERSION), state=_state_of_reports)
