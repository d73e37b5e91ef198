"""Builds vendor incidents from mentions: which mentions count, whose own incident it is, and the rows that say so."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from threatres.incidents.vendors.model.mentions import Cue, DatedEvent, MemberRow, NamedEvent, PlacedMention, Role
from threatres.incidents.vendors.rules.naming import (
    VENDOR_NAME_WORDS,
    VendorName,
    Words,
    all_names,
    commonest_spelling,
    group_by_spelling,
    leads_of,
    least_marked,
    maker_key,
    name_leads,
    own_names,
    starts_with,
    vendor_name,
    without_trade,
    words_of,
)
from threatres.incidents.vendors.rules.periods import Period, split_into_periods
from threatres.incidents.vendors.rules.phrases import lead_of
from threatres.model.ids import make_id
from threatres.model.markings import Tlp, strictest
from threatres.normalize.names import parse_name

# How far apart two days that both date the start of one breach can be, and two reports of it.
_SAME_START, _SAME_NEWS = timedelta(days=60), timedelta(days=90)


class _Breach(NamedTuple):
    """One vendor incident, before it is named."""

    mentions: list[PlacedMention]
    own: list[NamedEvent]


def vendor_members(mentions: Sequence[PlacedMention], candidates: Iterable[NamedEvent]) -> list[MemberRow]:
    """`mentions` must include all that share a lead with one of them. `candidates` are found by their `own_names`."""
    by_lead: dict[str, list[NamedEvent]] = defaultdict(list)
    for candidate in candidates:
        name = parse_name(candidate.name)
        for lead in name_leads(name):
            if name.key.startswith(lead) or lead in name.aliases:
                by_lead[lead].append(candidate)
    by_spelling = [list(_breaches(spelled_alike, by_lead)) for spelled_alike in group_by_spelling(mentions)]
    in_brackets = {
        placed.record_id for found in by_spelling for placed in _mentions_of(found) if placed.mention.cue is Cue.BRACKET
    }
    by_vendor: dict[Words | int, list[_Breach]] = defaultdict(list)
    for position, found in enumerate(by_spelling):
        if breaches := [kept for breach in found if (kept := _one_way(breach, in_brackets)).mentions]:
            by_vendor[maker_key(_mentions_of(breaches)) or position] += breaches
    return [
        row
        for breaches in by_vendor.values()
        for vendor in [vendor_name(_mentions_of(breaches))]
        for breach in breaches
        for row in _rows(vendor, breach)
    ]


def _mentions_of(breaches: Iterable[_Breach]) -> list[PlacedMention]:
    return [placed for breach in breaches for placed in breach.mentions]


def _one_way(breach: _Breach, in_brackets: set[str]) -> _Breach:
    """When both readings of `A (B)` are borne out, B is the vendor. That is the commoner way to write it."""
    kept = [
        placed
        for placed in breach.mentions
        if placed.mention.cue is not Cue.BEFORE_BRACKET or placed.record_id not in in_brackets
    ]
    return breach._replace(mentions=kept)


def _breaches(mentions: Sequence[PlacedMention], by_lead: dict[str, list[NamedEvent]]) -> Iterator[_Breach]:
    names = {name for placed in mentions for name in own_names(placed.mention)}
    candidates = {(found.name, found.record_id): found for lead in leads_of(names) for found in by_lead.get(lead, ())}
    sure_markings = {placed.marking for placed in mentions if placed.mention.cue.is_enough}
    for period in split_into_periods(mentions):
        own = _own_events(period, {words_of(name) for name in names}, candidates.values())
        if accepted := _accepted_at_own_marking(period, own, sure_markings):
            yield _Breach(accepted, own)


def _accepted_at_own_marking(period: Period, own: Sequence[NamedEvent], sure_markings: set[int]) -> list[PlacedMention]:
    """Only what is marked no higher bears a mention out. Otherwise its readers would learn of a hidden record."""
    accepted: list[PlacedMention] = []
    for marking in sorted({placed.marking for placed in period.mentions}):
        visible = replace(period, mentions=[placed for placed in period.mentions if placed.marking <= marking])
        has_own_incident = any(event.marking <= marking for event in own)
        is_known_vendor = any(sure <= marking for sure in sure_markings)
        counting = _accepted(visible, has_own_incident, is_known_vendor)
        accepted += (placed for placed in counting if placed.marking == marking)
    return accepted


def _accepted(period: Period, has_own_incident: bool, is_known_vendor: bool) -> list[PlacedMention]:
    """The mentions that count: the sure ones, and the others where something bears them out."""

    named = [placed for placed in period.mentions if placed.mention.cue in (Cue.NAMED_BREACH, Cue.BRACKET)]
    # One title can be split between two victims, so the words must differ too.
    is_named_by_several = any(
        placed.event.victim_id != named[0].event.victim_id
        and lead_of(words_of(placed.mention.evidence)) != lead_of(words_of(named[0].mention.evidence))
        for placed in named
    )

    def is_enough(placed: PlacedMention) -> bool:
        mention = placed.mention
        match mention.cue:
            case Cue.NAMED_BREACH:
                return has_own_incident or is_named_by_several
            case Cue.NAMED_FLAW:
                return bool(mention.maker)
            case Cue.NAMED_ATTACK | Cue.BEFORE_BRACKET:
                return False
            case Cue.BRACKET:
                sounds_like_vendor = not VENDOR_NAME_WORDS.isdisjoint(words_of(mention.name))
                return is_known_vendor or sounds_like_vendor or is_named_by_several
        return True

    is_borne_out = any(map(is_enough, period.mentions))
    return [
        placed
        for placed in period.mentions
        if (
            _files_for_others(placed, period, is_borne_out)
            if placed.mention.cue is Cue.BEFORE_BRACKET
            else is_borne_out
        )
    ]


def _files_for_others(placed: PlacedMention, period: Period, is_borne_out: bool) -> bool:
    """Whether `A (B)` is A's filing for B: another record ties the same breach at A to a different customer."""
    day, customer = placed.event.breach_day, lead_of(words_of(placed.mention.customer or ""))
    for other in period.mentions:
        is_same_breach = other.event.id == placed.event.id or (day and other.event.breach_day == day)
        if other.mention.cue is not Cue.BEFORE_BRACKET:
            if is_borne_out and (is_same_breach or not (day and other.event.breach_day)):
                return True
        elif is_same_breach and lead_of(words_of(other.mention.customer or "")) != customer:
            return True
    return False


def _own_events(period: Period, spellings: set[Words], candidates: Iterable[NamedEvent]) -> list[NamedEvent]:
    """The vendor's incidents that are this breach, apart from those whose records are among the mentions."""
    # A flaw in a product is no breach at its maker.
    if all(placed.mention.cue in (Cue.EXPLOITED, Cue.NAMED_FLAW, Cue.NAMED_ATTACK) for placed in period.mentions):
        return []
    mentioned = {placed.event.id for placed in period.mentions}
    customers = {placed.event.victim_id for placed in period.mentions if not placed.mention.is_own}
    breach_days, own = period.breach_days, dict[str, NamedEvent]()
    for candidate in sorted(candidates, key=lambda candidate: (candidate.marking, candidate.name, candidate.record_id)):
        event, name = candidate.event, words_of(candidate.name)
        if event.id in mentioned or event.victim_id in customers:
            continue
        names = [name, *((alias,) for alias in parse_name(candidate.name).aliases)]
        if event.breach_day in breach_days:
            fits = True
        elif not any(_is_spelling_of(name, spelling) for name in names for spelling in spellings):
            fits = False
        elif event.breach_day and breach_days:
            fits = any(abs(event.breach_day - day) <= _SAME_START for day in breach_days)
        else:
            day = event.known_day or event.breach_day
            fits = bool(day and period.first - day <= _SAME_NEWS and day - period.last <= _SAME_NEWS)
        if fits:
            own.setdefault(event.id, candidate)
    return list(own.values())


def _is_spelling_of(name: Words, spelling: Words) -> bool:
    shorter, longer = sorted((name, spelling), key=len)
    return "".join(name) == "".join(spelling) or (
        starts_with(longer, shorter) and VENDOR_NAME_WORDS.issuperset(longer[len(shorter) :])
    )


def _rows(vendor: VendorName, breach: _Breach) -> Iterator[MemberRow]:
    mentions, visible = breach.mentions, least_marked(breach.mentions)
    anchor = min(visible, key=lambda placed: (placed.record_id, placed.rank))
    leads = sorted(leads_of({name for placed in mentions for name in all_names(placed.mention)}))
    has_product = any(placed.mention.maker for placed in visible)

    def names_product(placed: PlacedMention) -> bool:
        return has_product and without_trade(words_of(placed.mention.name)) != without_trade(words_of(vendor.name))

    products = list(filter(names_product, visible))
    product = commonest_spelling(products) if products else None
    rests_on = {vendor.source, anchor.source, *([product.source] if product else [])}
    shared_tlp = _own_marking(visible)

    def row(event: DatedEvent, role: Role, record_id: str, evidence: str, names: Iterable[str]) -> MemberRow:
        return MemberRow(
            incident_id=make_id("vendor incident", f"{anchor.record_id}:{anchor.rank}"),
            vendor=vendor.name,
            product=product.name if product else None,
            event_id=event.id,
            role=role,
            record_id=record_id,
            evidence=evidence,
            sources=sorted({*event.sources, *rests_on}),
            names=_search_names([vendor.name, *names]),
            leads=leads,
            breach_day=event.breach_day,
            known_day=event.known_day,
            tlp=shared_tlp,
        )

    for placed in mentions:
        mention, spellings = placed.mention, [placed.mention.name, *placed.mention.other_names]
        role, is_product = Role.OWN if mention.is_own else Role.CUSTOMER, names_product(placed)
        yield row(placed.event, role, placed.record_id, mention.evidence, [] if is_product else spellings)._replace(
            named_as=mention.name,
            rank=placed.rank,
            product_names=_search_names(spellings) if is_product else None,
            customer=mention.customer,
            tlp=_own_marking([placed, *visible]) if placed.tlp else shared_tlp,
        )
    for name, record_id, event, _ in breach.own:
        yield row(event, Role.OWN, record_id, "It is filed under the vendor's name, and its dates fit.", [name])


def _own_marking(mentions: Iterable[PlacedMention]) -> str | None:
    """The highest that any of their records states for itself."""
    stated = [Tlp(placed.tlp) for placed in mentions if placed.tlp]
    return strictest(stated).value if stated else None


def _search_names(names: Iterable[str]) -> list[str]:
    return sorted({" ".join(words_of(name)) for name in names})
