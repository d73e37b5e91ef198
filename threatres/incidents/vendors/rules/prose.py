"""Reads the vendors that a description names, as in "its billing vendor, Quillon" or "the Quillon breach"."""

import html
from collections.abc import Iterator

from threatres.incidents.vendors.model.mentions import Cue, VendorMention
from threatres.incidents.vendors.rules.phrases import NAME, OWNER, VETO, cleaned, is_same_party, names_in
from threatres.incidents.vendors.rules.wordings import KIND, MOST_READ, ROLE, WORDINGS, Wording
from threatres.normalize.names import Name, parse_name
from threatres.normalize.patterns import lazy_pattern

# In characters: how much of the text on either side is kept as evidence, and how far back a veto can stand.
_EVIDENCE_MARGIN, _VETO_MARGIN = 70, 18
# How near to its anchor a name must end, when it stands first. Most anchors have no capital letter so near.
_NAME_DISTANCE = 0.6

_ANCHORS = {
    anchor: [wording for wording in WORDINGS if anchor in wording.anchors]
    for anchor in sorted({anchor for wording in WORDINGS for anchor in wording.anchors})
}
_THE = r"(?:[Tt]he )?"
_DISCLOSES = (
    r"(?:(?:has )?(?:announc|disclos|warn|notifi|confirm|fil|inform|post)(?:e?s|ed?)|was (?:the victim|affected))\b"
)
# Where a record that is filed under a vendor's name gives the customer.
_CUSTOMERS = [
    lazy_pattern(pattern)
    for pattern in (
        rf"(?:covered entity(?: \(CE\))?|the CE), {_THE}(?P<customer>{NAME})",
        rf"(?P<customer>{NAME})(?: \([^()]*\))?, (?:the|a) covered entity",
        rf"(?:business associate(?: \(BA\))?|vendor) (?:of|for|to) {_THE}(?P<customer>{NAME})",
        rf"(?P<customer>{NAME}) was (?:informed|notified) by",
        rf"on behalf of {_THE}(?P<customer>{NAME})",
        rf"^(?!Researchers)(?:[^,]{{0,50}}?,? )??(?P<customer>{NAME})(?: \([^()]*\))?(?:,[^,]*)?,? {_DISCLOSES}",
        rf"(?:incident|attack|breach) (?:also )?(?:impact|affect)(?:s|ed) {_THE}(?P<customer>{NAME})",
        rf"(?P<customer>{NAME})'s {KIND}{ROLE}",
        rf"(?:filing|notice|letter|statement) (?:from|by) {_THE}(?P<customer>{NAME})",
        rf"^(?P<customer>{OWNER}) [a-z]",
        rf"^(?P<customer>{NAME}) [a-z][^.]{{0,200}}? (?:its|their) {KIND}(?:{ROLE}|partner)",
        rf", an? (?P<customer>{NAME}) (?:supplier|vendor|contractor)\b",
    )
]
# With one of these words, the other organisation in the text is more probably an owner than a customer.
_OWNERSHIP = lazy_pattern(r"subsidiar|parent company")
_TAG = lazy_pattern(r"<[^<>]*>")


def mentions_in(description: str, subject: Name) -> Iterator[VendorMention]:
    """`subject` is the name that the record is filed under."""
    text = _plain(description)
    lower = text.lower()
    for anchor, wordings in _ANCHORS.items():
        if anchor not in lower:
            continue
        cut = 0
        while (position := lower.find(anchor, cut)) >= 0:
            cut = position + len(anchor)
            for wording in wordings:
                if cut <= wording.within and (mention := _mention(wording, text, cut, subject)):
                    yield mention


def _plain(description: str) -> str:
    text = description[: 2 * MOST_READ]
    if "<" in text or "&" in text:
        text = html.unescape(_TAG.sub("", text))
    if not text.isascii():
        text = text.replace("\u200b", "").replace("’", "'").replace("“", '"').replace("”", '"')
        # A dotted capital I is longer in lower case, which would move every later anchor.
        text = text.replace("–", "-").replace("İ", "I")
    return " ".join(text[:MOST_READ].split())


def _mention(wording: Wording, text: str, cut: int, subject: Name) -> VendorMention | None:
    if not (after := wording.after.match(text, cut)):
        return None
    name_is_first = "vendor" in wording.before.groupindex
    if name_is_first and text[max(cut - int(wording.reach * _NAME_DISTANCE), 0) : cut].islower():
        return None
    if not (before := wording.before.search(text, max(cut - wording.reach, 0), cut)):
        return None
    found, start, end = before if name_is_first else after, before.start(), after.end()
    around = f"{text[max(start - _VETO_MARGIN, 0) : found.start('vendor')]} {text[found.end('vendor') : end]}"
    if VETO.search(around) or not (names := names_in(found["vendor"])):
        return None
    maker = cleaned((found.groupdict().get("maker") or "").removesuffix("'s")) or None
    mention = VendorMention(names[0], wording.cue, _excerpt(text, start, end), other_names=names[1:], maker=maker)
    if not any(is_same_party(parse_name(name), subject) for name in [*names, *filter(None, [maker])]):
        return None if wording.cue is Cue.OWN_TRADE else mention
    customer = _customer(text, subject) if wording.cue in (Cue.ROLE, Cue.OWN_TRADE) else None
    return mention._replace(is_own=True, customer=customer) if customer else None


def _customer(text: str, vendor: Name) -> str | None:
    if _OWNERSHIP.search(text):
        return None
    named = (
        cleaned(found["customer"].removesuffix("'s")) for pattern in _CUSTOMERS for found in pattern.finditer(text)
    )
    return next((name for name in named if name and not is_same_party(parse_name(name), vendor)), None)


def _excerpt(text: str, start: int, end: int) -> str:
    """That part of the text, with some whole words on either side."""
    first = text.rfind(" ", 0, max(start - _EVIDENCE_MARGIN, 0)) + 1
    last = text.find(" ", end + _EVIDENCE_MARGIN)
    return ("…" if first else "") + (text[first:] if last < 0 else f"{text[first:last]}…")
