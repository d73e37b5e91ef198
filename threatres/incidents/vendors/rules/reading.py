"""Reads the vendors that one record names: in its vendor column, its title, its second name and its description."""

import re
from collections.abc import Iterator

from threatres.incidents.vendors.model.mentions import Cue, VendorMention
from threatres.incidents.vendors.rules.phrases import FULL_NAME, NAME, VETO, cleaned, is_same_party, names_in
from threatres.incidents.vendors.rules.prose import mentions_in
from threatres.model.records import Report
from threatres.normalize.actors import canonical_actor
from threatres.normalize.names import GENERIC_WORDS, Name, parse_name
from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.titles import repair, restore_spaces
from threatres.normalize.vocabulary import any_word, words

# A shorter description is a label, such as "Ransomware".
_SHORTEST_DESCRIPTION = 25
_LAW_FIRM_WORDS = words("law_firm_words")

_TITLE_SIGN = lazy_pattern(r"\(|/o|/b/o|[bB]ehalf| (?:via|thru|through|obo|OBO) ")
_FILED_FOR = lazy_pattern(
    r"(?:,? (?:for )?and|,? (?:submitting|filing|reporting))?[ ,(]+(?:on ?behalf ?of|o/b/o|obo)\b ?", re.IGNORECASE
)
_VIA = lazy_pattern(rf"[ ,(-]+(?:via|thru|through) (?:its (?:\w+ )?(?:vendor|provider),? )?({FULL_NAME})")
_CARE_OF = lazy_pattern(rf",? ?c/o ?({NAME})$")
_BRACKET = lazy_pattern(r"\(([^()]*)(?:\)|$)")
_BRACKET_WITH_ROLE = lazy_pattern(
    rf"(?:[\w ]*{any_word('vendor_roles')}s?[ ,:-]+|[a-z ]*(?:incident|breach) [a-z ]*at )(?P<after>{NAME})"
    rf"|(?P<before>{NAME})(?:, [\w -]*{any_word('vendor_roles')}\b.*| had (?:the |an? )?(?:incident|breach))"
)
_SERVES = lazy_pattern(rf"(?:(?:[Mm]aintains|[Pp]rovides|[Pp]rocesses) [a-z ]+ for|a sub-BA for|Re:) ({NAME})")
_CLIENTS = lazy_pattern(
    r"\b(?:client|customer|retailer|merchant|biller|broker|controller|data owner)s\b", re.IGNORECASE
)


def read_vendors(report: Report, subject: Name) -> list[VendorMention]:
    """Each vendor once, with the surest first. `subject` is the record's parsed name."""
    mentions = (
        [VendorMention(name, Cue.COLUMN, name)] if report.vendor and (name := cleaned(repair(report.vendor))) else []
    )
    # An attacker's text and a bare list of sites say nothing of vendors.
    if report.kind != "claim" and not (subject.descriptive or subject.placeholder or report.not_a_victim):
        if _TITLE_SIGN.search(report.name):
            mentions += _in_title(report, subject)
        if report.alias:
            mentions += _either_way(
                parse_name(report.name), report.alias, f"{subject.display}; second name {report.alias}"
            )
        if len(report.description) >= _SHORTEST_DESCRIPTION:
            mentions += mentions_in(report.description, subject)
    return _distinct(mentions, canonical_actor(report.actor)) if mentions else mentions


def _in_title(report: Report, subject: Name) -> Iterator[VendorMention]:
    title = restore_spaces(repair(report.name))
    # The cleaned title has no postal address, which can hold a person's name.
    evidence = subject.display
    filer, *filed_for = _FILED_FOR.split(title, 1)
    if filed_for:
        yield from _filed_for(filer, filed_for[0], evidence, report.description)
    elif (via := _VIA.search(title)) and (names := names_in(via[1])):
        if not is_same_party(parse_name(names[0]), parse_name(title[: via.start()])):
            yield VendorMention(names[0], Cue.ROLE, evidence if names[0] in evidence else via[0].strip(" ,(-"))
    elif report.kind == "notice":
        if care_of := _CARE_OF.search(title):
            yield from _either_way(parse_name(title[: care_of.start()]), care_of[1], evidence)
        for bracket in _BRACKET.finditer(title):
            yield from _in_bracket(title[: bracket.start()], bracket[1].strip(), subject)


def _filed_for(filer: str, client: str, evidence: str, description: str) -> Iterator[VendorMention]:
    names = _leading_names(filer)
    if not names or _files_as_counsel(names[0]) or VETO.search(client.lower()) or "subsidiary" in description:
        return
    mention = VendorMention(names[0], Cue.FILED_FOR, evidence, is_own=True, other_names=names[1:])
    if _CLIENTS.search(client):
        yield mention
    elif (customers := _leading_names(client)) and not is_same_party(parse_name(customers[0]), parse_name(filer)):
        yield mention._replace(customer=customers[0])


def _files_as_counsel(filer: str) -> bool:
    """Law firms are known by a word such as LLP, or by a name that is only surnames."""
    spelled = re.findall(r"[a-z]+", filer.lower())
    is_surnames = len(spelled) > 1 and filer.istitle() and GENERIC_WORDS.isdisjoint(spelled)
    return is_surnames or not _LAW_FIRM_WORDS.isdisjoint(spelled)


def _in_bracket(before: str, inner: str, subject: Name) -> Iterator[VendorMention]:
    evidence = subject.display
    if with_role := _BRACKET_WITH_ROLE.fullmatch(inner):
        if name := cleaned(with_role["after"] or with_role["before"]):
            yield VendorMention(name, Cue.ROLE, evidence)
    elif re.search(r"vendor (?:breach|incident) $", before) and (name := cleaned(inner)):
        yield VendorMention(name, Cue.ROLE, evidence)
    elif (serves := _SERVES.match(inner)) and (names := _leading_names(before)):
        yield VendorMention(names[0], Cue.FILED_FOR, evidence, is_own=True, customer=cleaned(serves[1]) or None)
    elif subject.remarks and inner[:1] not in "\"'" and not VETO.search(inner.lower()):
        yield from _either_way(parse_name(before), inner, evidence)


def _either_way(subject: Name, second: str, evidence: str) -> Iterator[VendorMention]:
    """Of two names that stand together, either can be the vendor of the other."""
    # A list in brackets is read by its first name. Any other text there is a remark.
    first = re.match(rf"(?:[Tt]he )?({FULL_NAME}(?:'s)?)(?:[,;]|$)", second)
    names, own_names = names_in(first[1]) if first else (), _leading_names(subject.display)
    if not names or is_same_party(parse_name(second), subject) or parse_name(second).is_address:
        return
    yield VendorMention(names[0], Cue.BRACKET, evidence, other_names=names[1:])
    if own_names:
        yield VendorMention(own_names[0], Cue.BEFORE_BRACKET, evidence, is_own=True, customer=names[0])


def _leading_names(text: str) -> tuple[str, ...]:
    found = re.match(rf"(?:[Tt]he )?({FULL_NAME})", text)
    return names_in(found[1]) if found else ()


def _distinct(mentions: list[VendorMention], actor: str) -> list[VendorMention]:
    order, kept = list(Cue), list[VendorMention]()
    for mention in sorted(mentions, key=lambda mention: order.index(mention.cue)):
        name = parse_name(mention.name)
        is_repeat = any(
            is_same_party(name, parse_name(other)) for earlier in kept for other in (earlier.name, *earlier.other_names)
        )
        if not is_repeat and not (actor and canonical_actor(mention.name) == actor):
            kept.append(mention)
    return kept
