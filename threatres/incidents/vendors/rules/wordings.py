"""The ways in which a description names a vendor. Each is tried only around one of its anchor words."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from threatres.incidents.vendors.model.mentions import Cue
from threatres.incidents.vendors.rules.phrases import FULL_NAME, OWNER
from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.vocabulary import any_word, words

# Later text is mostly about the response. After the opening, "a breach at X" is mostly about another breach.
MOST_READ, _OPENING = 900, 300

ROLE = rf"(?:{any_word('vendor_roles')}s?(?: ?\(BAs?\))?|BA)"
_TRADE = rf"{any_word('vendor_trades')}s?"
_NOT_IN_KIND = (
    "a|an|the|its|their|of|to|by|at|on|in|from|with|for|that|which|who|was|were|is|has|had|after|as|\\w+est|leading"
)
# Words that say what a vendor does, such as "claims processing". They hold no article, preposition or common verb.
KIND = rf"(?:(?!(?:{_NOT_IN_KIND}) )(?:[\w/&-]+|\(CE'?s?\)(?:'s)?) ){{0,5}}?"
_OWNED = r"(?:\b(?:[Ii]t'?s?|[Tt]heir|[Oo]ur)|\w's|s')"
_VENDOR = rf"(?P<vendor>{FULL_NAME})"
_THEN_VENDOR = rf"(?:,| called| named|,? known as| ?--?|:)? \(?(?:[Tt]he )?(?:\w+-based {KIND}{_TRADE} )?{_VENDOR}"
_VENDOR_THEN = rf"{_VENDOR}(?: ?,| \(|,? (?:which )?(?:is|was)) ?"
_ONE_OF_THEIRS = r"(?:one of )?(?:its|their|(?:the )?(?:[\w.-]+ ){0,3}[\w.-]+(?:'s|s'))"
_WHERE = r"(?: that)?(?: occurred)?"

_ROLES = tuple(role for role in words("vendor_roles") if not role.startswith("sub"))
_PARTNERS = ("firm", "partner", "administrator", "host")
_FLAWS = ("vulnerabilit", "flaw", "-day")
_BREACHES = ("breach", "hack", "attack", "incident")


class Wording(NamedTuple):
    cue: Cue
    # In lower case. The text is cut just after one of these.
    anchors: tuple[str, ...]
    # What must follow the cut, and what must lead up to it. One of the two has the group `vendor`.
    after: re.Pattern[str]
    before: re.Pattern[str]
    # How many characters `before` can span, and how far into the text the anchor can be.
    reach: int
    within: int


def _wording(
    cue: Cue, anchors: Iterable[str], before: str = "", after: str = "", reach: int = 100, within: int = MOST_READ
) -> Wording:
    """`before` ends where the anchor's word starts, and `after` starts where that word ends."""
    return Wording(
        cue, tuple(anchors), lazy_pattern(rf"\w*+{after}"), lazy_pattern(rf"{before}[\w,-]++$"), reach, within
    )


_AFTER_ROLE = rf"(?: ?\(\"?BAs?\"?\))?{_THEN_VENDOR}"
WORDINGS = (
    # a vulnerability in Ferrymark's Transfer
    _wording(
        Cue.EXPLOITED,
        _FLAWS,
        after=rf"(?: found| discovered)? (?:in|within|of|affecting) (?:the |its |their |older )?"
        rf"(?:(?P<maker>{OWNER}) )?{_VENDOR}(?!'s)",
    ),
    # a flaw in a file transfer service from Ferrymark
    _wording(Cue.ROLE, _FLAWS, after=rf" in an? {KIND}{_TRADE} from {_VENDOR}"),
    # its billing provider, Quillon
    _wording(Cue.ROLE, (*_ROLES, *_PARTNERS), rf"{_OWNED} {KIND}", _AFTER_ROLE),
    # the business associate (BA), Quillon
    _wording(Cue.ROLE, ("associate", "vendor"), r"(?:[Bb]usiness (?=[Aa])|\b(?=[Vv]))", _AFTER_ROLE),
    _wording(Cue.ROLE, (" ba,",), after=rf" {_VENDOR}"),
    # a mailing contractor, Quillon
    _wording(Cue.ROLE, ("contractor", "supplier"), rf"(?:\b[Aa]n? {KIND}|\b(?=sub))", _AFTER_ROLE),
    _wording(Cue.ROLE, ("contractor", "supplier"), after=rf", {_VENDOR},"),
    # a third-party platform called Quillon
    _wording(
        Cue.ROLE, ("party", "outside", "external", "outsourc"), after=rf" {KIND}(?:{ROLE}|{_TRADE}){_THEN_VENDOR}"
    ),
    # Quillon, one of the bank's providers
    _wording(Cue.ROLE, (*_ROLES, *_PARTNERS), rf"{_VENDOR_THEN}{_ONE_OF_THEIRS} {KIND}(?:business )?", reach=180),
    # Quillon, a business associate
    _wording(
        Cue.ROLE,
        ("associate", "vendor", "contractor"),
        rf"{_VENDOR_THEN}(?:an?|the) {KIND}(?:(?<=usiness )|(?![Aa]))",
        r"(?! agreement)",
        reach=180,
    ),
    # Quillon, a third-party billing company
    _wording(
        Cue.ROLE,
        ("party", "outside", "external"),
        rf"{_VENDOR_THEN}(?:an?|the) {KIND}",
        rf" {KIND}(?:{ROLE}|{_TRADE})\b",
        reach=150,
    ),
    # Quillon, the company hired by the city
    _wording(
        Cue.ROLE,
        ("used by", "hired", "contracted", "engaged by"),
        rf"{_VENDOR_THEN}(?:an?|the) {KIND}(?:{ROLE}|{_TRADE}) (?:\w+ )?",
        reach=150,
    ),
    # the city hired Quillon to
    _wording(Cue.ROLE, ("hired", "contracted with"), after=rf" {_VENDOR} to\b", within=_OPENING),
    # a breach at the software provider Quillon
    _wording(
        Cue.ROLE,
        _BREACHES,
        after=rf"(?:{_WHERE} (?:at|on|of|against|involving|affecting|linked to|suffered by|through)|(?<=ed|ng))"
        rf" (?:the |an? )?{KIND}(?:{ROLE}|{_TRADE}),? {_VENDOR}",
    ),
    # a breach at Quillon
    _wording(
        Cue.ROLE,
        _BREACHES,
        after=rf"{_WHERE} (?:at|through|suffered by|experienced by|occurred to) {_VENDOR}",
        within=_OPENING,
    ),
    # a portal hosted by Quillon
    _wording(
        Cue.ROLE,
        ("provided by", "hosted by", "maintained by", "managed by", "powered by", "administered by"),
        rf"\b(?:{_TRADE}|data|information|databases?|servers?|(?:web)?sites?),? (?:(?:which|that) \w+ )?\w+ ",
        rf" (?:[\w-]+-based )?{_VENDOR}",
    ),
    # access to Quillon cloud services
    _wording(
        Cue.ROLE,
        ("cloud",),
        rf"(?:access to|attacks? (?:against|on)|breach(?:es)? of) (?:the )?{_VENDOR} ",
        r" (?:\w+ )?(?:service|platform)",
    ),
    # the cloud provider Quillon; Quillon, a hosting provider
    _wording(Cue.OWN_TRADE, ("provider",), after=rf",? {_VENDOR}", within=_OPENING),
    _wording(Cue.OWN_TRADE, ("provider",), rf"{_VENDOR},? an? {KIND}", within=_OPENING),
    # Quillon, a Halden Post supplier
    _wording(Cue.OWN_TRADE, ("supplier",), rf"{_VENDOR}, an? {KIND}", within=_OPENING),
    # the Quillon data breach
    _wording(
        Cue.NAMED_BREACH,
        ("breach",),
        rf"\b(?:[Tt]he|an?) (?:(?:massive|recent|major) )?{_VENDOR}"
        r"(?:-related)?(?i: ransomware)?(?i: data| security)? ",
        reach=60,
        within=_OPENING,
    ),
    # the attack that hit Quillon
    _wording(Cue.NAMED_BREACH, _BREACHES, after=rf" that (?:hit|struck) {_VENDOR}", within=_OPENING),
    # the Ferrymark code execution vulnerability
    _wording(
        Cue.NAMED_FLAW,
        _FLAWS,
        rf"\b(?:[Tt]he|an?|exploit\w+) (?:[a-z]+ ){{0,2}}?{_VENDOR} (?:[a-z]+ ){{0,3}}",
        r"(?! [A-Z][a-z])",
        reach=80,
        within=_OPENING,
    ),
    # the Quillon ransomware attack, its Ferrymark server
    _wording(
        Cue.NAMED_ATTACK,
        (*_BREACHES, "campaign", "server", "platform", "software", "transfer", "service", "system", "account"),
        rf"\b(?:[Tt]he|an?|its|their|from|\w+'s) (?:(?:massive|recent|major|reported) )?{_VENDOR}"
        r"(?:-related)?(?i: (?:ransomware|data(?:-theft)?|theft|security|supply.chain|cyber|file|online"
        r"|payment)){0,3} ",
        reach=60,
        within=_OPENING,
    ),
    # after hackers attacked Quillon
    _wording(Cue.NAMED_ATTACK, ("attacked", "breached", "hacked"), after=rf" {_VENDOR}", within=_OPENING),
    # the file transfer program SendVault
    _wording(Cue.NAMED_ATTACK, ("software", "program", "application"), after=rf",? {_VENDOR}", within=_OPENING),
    # the SendVault CVE-2024-0001 flaw, the CVE-2024-0001 SendVault flaw
    _wording(Cue.NAMED_FLAW, (" cve",), rf"{_VENDOR}(?:'s?)? ", reach=50, within=_OPENING),
    _wording(Cue.NAMED_FLAW, ("cve-",), after=rf"-\d+ {_VENDOR}", within=_OPENING),
)
