"""Reads ties from a record's own words, such as `Quillo, a subsidiary of Norvale` or `Quillo (f/k/a Tarnwick)`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from threatres.normalize.names import GENERIC_WORDS, parse_name
from threatres.normalize.places import country_code, region_code
from threatres.normalize.titles import repair
from threatres.normalize.vocabulary import any_word, spellings, words
from threatres.organisations.model.ties import IndexedTie, Relation, TieEnd
from threatres.organisations.rules.keys import family_key, stem_words

# A text without one of these has no tie. The store uses the same pattern to read only the records that may have one.
CUE = (
    r"subsidiar|(division|unit|brand|part) of|parent |(owned|acquired) by|formerly|known as|f\.?/?k\.?/?a"
    r"|[,(-] ?an? [^,]{2,60} company"
)

_LONGEST_TEXT = 5000
# How far a name can reach from the words that tie it.
_REACH = 120
_TAG = re.compile(r"<[^<>]{1,500}>")
_FORM = r"(?:Inc|Corp|Co|Ltd|LLC|LLP|LP|PLLC|PC|P\.[CA]|S\.A|N\.[AV]|plc|GmbH)\b\.?"
# A full stop belongs to a word only inside it, after an initial or after an abbreviation, since it may end a sentence.
_WORD = rf"(?:{_FORM}|(?:St|Dr|Mt)\.|(?:[A-Z]\.)+|(?:[A-ZÀ-ÖØ-Þ]|[a-z][A-Z]|\d+[A-Z])\w*(?:[-&'.+]\w+)*(?:(?<=s)')?)"
_NAME = rf"{_WORD}(?:(?<!Inc\.|Ltd\.)(?<!Corp\.) (?:(?:of|of the|for|de|du|&) )?{_WORD}|,? {_FORM}){{0,9}}"
_BASED = rf"{_NAME}(?<=-based) "
_OPENER = rf"(?i:{any_word('sentence_openers')}) "
# As in `a subsidiary of Japanese cosmetics maker Norvale`.
_DESCRIBED = rf"(?:[A-Z][\w.-]* |U\.S\. )?(?:[\w-]+ ){{0,2}}{any_word('company_nouns')},? "
_INITIALS = r' \("?[A-Z][\w&-]*"?\)'
_NAME_BEFORE = re.compile(rf"(?<![\w.'-])(?:{_BASED}|{_OPENER})?(?P<name>{_NAME}(?: and {_NAME})?)(?:{_INITIALS})*$")
# What follows can show that the name goes on, or is only part of a phrase.
_MORE = r"(?<='s) [a-z]| and [A-Z]| [a-z]+ of [A-Z]"
_NAME_AFTER = re.compile(rf"(?:the )?(?:{_BASED}|{_DESCRIBED})?(?P<name>{_NAME})(?P<more>{_MORE})?")
_OPENING = r"(?:,| ?[(\[]| -+|,? (?:which |that )?is|) ?(?<=[ (])"
_ADJECTIVES = r"(?:(?!of |the |former)[\w-]+ ){0,3}"
_ARTICLE = rf"(?:an?|the) {_ADJECTIVES}"
_POSSESSIVE = r"(?:'s|(?<=s'))"


class _Phrase(NamedTuple):
    # What the organisation after the words is to the one before them.
    relation: Relation
    pattern: re.Pattern[str]
    # Whether it is read in an attacker's text too. An owner can be a person, so those phrases are not.
    in_claims: bool = True


def _phrase(relation: Relation, pattern: str, in_claims: bool = True) -> _Phrase:
    return _Phrase(relation, re.compile(pattern), in_claims)


_PHRASES = (
    _phrase(Relation.PARENT, rf"{_OPENING}(?:{_ARTICLE})?(?i:subsidiar(?:y|ies)) of "),
    _phrase(Relation.PARENT, rf"{_OPENING}{_ARTICLE}(?:division|unit) of "),
    _phrase(Relation.PARENT, r"(?:, (?:which is )?| \(|(?= a ) )(?:now |a )?part of "),
    _phrase(Relation.PARENT, rf"{_POSSESSIVE} parent(?: company| firm| organi[sz]ation)?,? "),
    _phrase(
        Relation.PARENT,
        rf"(?! owned| acquired){_OPENING}(?:{_ARTICLE}|since |now |wholly[ -])?(?:owned|acquired) by ",
        in_claims=False,
    ),
    _phrase(Relation.BRAND_OWNER, rf"{_OPENING}{_ARTICLE}brand of "),
    _phrase(Relation.SUBSIDIARY, rf"{_OPENING}(?:the )?parent (?:company )?(?:of|to) "),
    _phrase(Relation.SUBSIDIARY, rf"(?:{_POSSESSIVE}|,? and its) {_ADJECTIVES}subsidiary,? "),
    _phrase(Relation.FORMER_NAME, rf"{_OPENING}(?i:(?:formerly|previously) (?:known as|called|named)|formerly):? "),
    _phrase(Relation.FORMER_NAME, rf"{_OPENING}(?i:f/k/a|f\.k\.a\.|fka):? "),
    _phrase(Relation.LATER_NAME, rf"{_OPENING}now known as "),
)
# Only in a title, since prose uses the same words for a nationality or a trade.
_A_COMPANY_OF = re.compile(rf"(?:,| -| ?\() ?(?i:an?) (?P<name>{_NAME}?) [Cc]ompany\)?$")
_NOT_A_NAME = re.compile(r"(?:-based|\.onion|\b[A-Z])$")
_HAS_CUE = re.compile(CUE, re.IGNORECASE)


def worded_ties(record_id: str, title: str, description: str, is_claim: bool) -> list[IndexedTie]:
    """An end that is the record's own organisation has `record_id`. A description can also tie two others."""
    own = TieEnd(parse_name(title).display, family_key(title), record_id=record_id)
    found = [*_in_title(own, repair(title), is_claim)]
    for line in _TAG.sub("", description[:_LONGEST_TEXT]).splitlines():
        for sentence in filter(_HAS_CUE.search, re.split(r"(?<=[a-z]{4}[.!?]) ", line)):
            found += _in_text(own, repair(sentence), is_claim)
    first_of_each_pair = {(tie.left.key, tie.right.key): tie for tie in reversed(found)}
    return [tie for (left, right), tie in first_of_each_pair.items() if left != right]


def _in_title(own: TieEnd, title: str, is_claim: bool) -> Iterator[IndexedTie]:
    yield from _in_text(own, title, is_claim)
    if (found := _A_COMPANY_OF.search(title)) and _is_organisation(found["name"]):
        yield IndexedTie(Relation.PARENT, "", "", own, TieEnd(found["name"], family_key(found["name"])))


def _in_text(own: TieEnd, text: str, is_claim: bool) -> Iterator[IndexedTie]:
    for phrase in _PHRASES:
        for tying in phrase.pattern.finditer(text) if phrase.in_claims or not is_claim else ():
            before = _NAME_BEFORE.search(text[max(0, tying.start() - _REACH) : tying.start()])
            after = _NAME_AFTER.match(text, tying.end())
            if before and after and not after["more"]:
                left, right = _end(own, before["name"]), _end(own, after["name"])
                # Prose shortens the record's own name.
                if left and right and not right.record_id and own.name.lower().startswith(f"{left.name.lower()} "):
                    left = own
                if left and right and not (left.record_id and right.record_id):
                    yield IndexedTie(phrase.relation, "", "", left, right)


def _end(own: TieEnd, name: str) -> TieEnd | None:
    key = family_key(name)
    if key and key in (own.key, own.name.removeprefix("www.").partition(".")[0]):
        return own
    return TieEnd(name, key) if _is_organisation(name) else None


def _is_organisation(name: str) -> bool:
    """False for a place, for common words such as `The Company`, and for an address."""
    parsed = parse_name(name)
    stem = stem_words(parsed.tokens)
    text = " ".join(stem)
    is_place = country_code(text) or region_code(text) in spellings("states").values() or text in words("nationalities")
    is_common = GENERIC_WORDS.issuperset(stem) or text in words("sentence_openers")
    return bool(family_key(name)) and not (is_place or is_common or _NOT_A_NAME.search(name))
