"""Reads an organisation's name, and reduces it to a key that its different spellings share."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from threatres.model.values import Value
from threatres.normalize.descriptions import PLACEHOLDERS, classify_title
from threatres.normalize.domains import host_of, registrable_domain
from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.titles import repair, restore_spaces, take_apart
from threatres.normalize.vocabulary import spellings, words

MIN_KEY_LENGTH = 4

LEGAL_FORMS = words("legal_forms")
SOFT_FORMS = words("soft_forms")
SMALL_WORDS = words("small_words")
GENERIC_WORDS = words("generic_words") | SMALL_WORDS | SOFT_FORMS | LEGAL_FORMS
_ABBREVIATIONS = {short: full.split() for short, full in spellings("abbreviations").items()}
_IN_ENGLISH = spellings("translations")
_INNER_FORMS = words("inner_legal_forms")
_REWRITTEN_WORDS = _INNER_FORMS.union(_ABBREVIATIONS)
_SCHOOL_SYSTEMS = frozenset(tuple(ending.split()) for ending in words("school_systems"))
_SCHOOL_SYSTEM_WORDS = 2
_COUNTY_OF = "county", "of"
_SHORT_LEGAL_FORMS = {"corporation": "corp", "incorp": "inc", "incorporated": "inc", "limited": "ltd"}
_MIN_ACRONYM_LENGTH = 2
MIN_INITIALS = 3
# The words that `_FORMAL_OPENING` can start with. Checking them first spares most names the pattern.
_STATES = "|".join(spellings("states"))
_OPENINGS = frozenset({"us", "board", "trustees", "regents", "dr", "state", "commonwealth"})
_FORMAL_OPENING = lazy_pattern(
    r"us (?=department|office|bureau)|(?:board )?(?:trustees|regents) (?=.)|dr (?=\S+ )"
    rf"|(?:state|commonwealth) (?=(?:{_STATES}) .)"
)
# As in `Oregon State Department of Wharves`. `Oregon State University` is another body than `Oregon University`.
_STATE_AFTER_ITS_NAME = lazy_pattern(rf"(?:{_STATES})s? (?=state (?:department|office|board|bureau|division) )")
_CHANGED_IN_CORE = SMALL_WORDS.union(_IN_ENGLISH, _OPENINGS, SOFT_FORMS, LEGAL_FORMS, *_SCHOOL_SYSTEMS)

# Indic and Thai vowels are marks, which `\w` leaves out.
_WORD = lazy_pattern(r"(?:[^\W_]|[\u0900-\u0eff])+")
# Turns every other byte into a space. Splitting at those is twice as fast as finding the words with a pattern.
_ONLY_ASCII_WORDS = re.sub(rb"[^a-z0-9]", b" ", bytes(range(256)))
_LOWER_WORD = re.compile(r"(?<= )[a-z]{4,}\b")
_ACCENTS = re.compile("[\u0300-\u036f]")
_STROKES = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "þ": "th"})
_MASK = lazy_pattern(r"\*\*|\w\?\?+\w|\b\w\?\?|(?<![\w?])\?\?|[*?]\w{1,2}[*?]\w|\w\*\w+\*|[•█]{2}|^[*?\s]+$")
# As in `Norvale.com, LLC`. An ending in capitals is more often an abbreviation.
_OPENING_HOST = lazy_pattern(r"(?:https?://)?(?:[\w-]+\.)*[\w-]{3,}(?:\.co)?\.(?:[a-z]{2,3}|COM|Com)(?=/?[ ,])")
# Most titles are a bare name. Only these signs and words call for taking one apart.
_PACKING = re.compile(r"[(\[<|\\/:%]| -|[,;] ?\d|\d{5}")
_PACKING_WORDS = words("packing_words")


class Name(Value, frozen=True):
    display: str
    key: str
    tokens: tuple[str, ...]
    # Keys of other names that the title gives for the same organisation: a d/b/a, an f/k/a, an acronym.
    aliases: tuple[str, ...] = ()
    masked: bool = False
    # It names no one, as with `Unknown`.
    placeholder: bool = False
    # The host that the title is, or gives beside the name.
    host: str = ""
    # Keys of what else stands in brackets. That can be a brand, a parent or a vendor.
    remarks: tuple[str, ...] = ()
    # Keys of those on whose behalf the named organisation reports.
    parties: tuple[str, ...] = ()
    # It describes victims without naming one, as `Android users` does.
    descriptive: bool = False
    # The catalogue cut it short.
    cut: bool = False
    # It carries an instalment or amendment marker.
    follow_up: bool = False
    # The title is an address and no more, so `tokens` are the labels of its host.
    is_address: bool = False
    # The first word of the legal form that was dropped from its end, in its short spelling.
    legal_form: str = ""


def fold(text: str) -> str:
    """Without case or accents. Other scripts stay as they are, so that they keep names apart."""
    if text.isascii():
        return text.lower()
    bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return unicodedata.normalize("NFC", bare).translate(_STROKES)


def split_words(text: str) -> list[str]:
    """Folded words, as they were spelled."""
    text = fold(text).removeprefix("www.").replace(".", "").replace("'", "").replace("&", " and ")
    text = text.replace(" + ", " and ").replace(" a/s", " as").replace("united states", "us")
    return _words_in(text)


def _words_in(folded: str) -> list[str]:
    return folded.encode().translate(_ONLY_ASCII_WORDS).decode().split() if folded.isascii() else _WORD.findall(folded)


# An entry takes about 600 bytes, which stay in use for as long as the process runs.
@lru_cache(maxsize=1 << 17)
def parse_name(text: str) -> Name:
    """`The Norvale Freight Co., Inc. (NFC)` gives the key `norvalefreightcompany` and the alias `nfc`."""
    display = repair(text)
    masked = ("*" in display or "?" in display or not display.isascii()) and bool(_MASK.search(display))
    if display.endswith(("...", "…")):
        tokens = tuple(split_words(display.rpartition("://")[2]))
        return Name(display, "".join(tokens), tokens, masked=masked, cut=True)
    if " " not in display and "." in display and registrable_domain(display):
        return _address_name(display)
    spaced = restore_spaces(display)
    spelled = split_words(spaced)
    has_signs = not spaced.replace(" ", "").isalpha() and _PACKING.search(spaced)
    if has_signs or not (_PACKING_WORDS.isdisjoint(spelled) and _INNER_FORMS.isdisjoint(spelled[:-1])):
        return _packed_name(spaced, masked)
    return _plain_name(display, spaced, spelled, masked)


def name_key(text: str) -> str:
    return parse_name(text).key


def is_weak(name: Name) -> bool:
    """Whether a name says too little to identify an organisation by itself."""
    return name.masked or name.descriptive or name.placeholder or name.cut or len(name.key) < MIN_KEY_LENGTH


def is_headline(name: Name) -> bool:
    """Whether a title goes on in sentence case, as `Norvale Freight refuses to pay` does."""
    return not name.display.islower() and any(word not in SMALL_WORDS for word in _LOWER_WORD.findall(name.display))


def is_generic(tokens: Iterable[str]) -> bool:
    """Whether unrelated organisations are likely to have this very name, as with `Family Medical Center`."""
    return GENERIC_WORDS.issuperset(tokens)


def first_own_word(tokens: Sequence[str]) -> str:
    """The first word of a name that is not generic, or its key when all are."""
    return next((token for token in tokens if token not in GENERIC_WORDS), "".join(tokens))


def is_own_core(tokens: Sequence[str]) -> bool:
    """Whether a name has no word that `core_tokens` could change."""
    return _CHANGED_IN_CORE.isdisjoint(tokens)


def core_tokens(tokens: Sequence[str]) -> list[str]:
    """A name without small words, an opening such as `Dr` or `Trustees of`, or an ending such as `Co` or `PC`.

    `County of Norvale` gives the words of `Norvale County`.
    """
    if is_own_core(tokens):
        return list(tokens)
    core = [_IN_ENGLISH.get(token, token) for token in tokens if token not in SMALL_WORDS] or list(tokens)
    if core and core[0] in _OPENINGS and (opening := _FORMAL_OPENING.match(" ".join(core))):
        del core[: opening[0].count(" ")]
    if "state" in core and (state := _STATE_AFTER_ITS_NAME.match(" ".join(core))):
        del core[state[0].count(" ")]
    while len(core) > 1 and (core[-1] in SOFT_FORMS or core[-1] in LEGAL_FORMS):
        core.pop()
    if len(tokens) > len(_COUNTY_OF) and tuple(tokens[: len(_COUNTY_OF)]) == _COUNTY_OF:
        core.append(core.pop(0))
    if len(core) > _SCHOOL_SYSTEM_WORDS and (core[-2], core[-1]) in _SCHOOL_SYSTEMS:
        core[-_SCHOOL_SYSTEM_WORDS:] = ["schools"]
    return core


def _plain_name(display: str, text: str, spelled: list[str], masked: bool) -> Name:
    last_word, tokens = spelled[-1] if spelled else "", _tokens(spelled)
    kind = classify_title(text, tokens, GENERIC_WORDS)
    aliases: tuple[str, ...] = ()
    host = legal_form = ""
    if len(tokens) > MIN_INITIALS and (initials := _packed_initials(tokens)):
        aliases, tokens = (initials,), tuple(token for token in tokens if token != initials)
    if last_word in LEGAL_FORMS and last_word != tokens[-1]:
        legal_form = _SHORT_LEGAL_FORMS.get(last_word, last_word)
    if (
        "." in text
        and not kind.descriptive
        and (opening := _OPENING_HOST.match(text))
        and registrable_domain(opening[0])
    ):
        host = host_of(opening[0])
    return Name(
        display,
        "".join(tokens),
        tokens,
        aliases,
        masked,
        kind.placeholder and not masked,
        host,
        descriptive=kind.descriptive,
        legal_form=legal_form,
    )


def _packed_initials(tokens: tuple[str, ...]) -> str:
    """The first or the last word, if it is the initials of the others, as in `NFL Norvale Freight Lines`."""
    if tokens[0][0] == tokens[1][0] and tokens[0] in initials_of(tokens[1:]):
        return tokens[0]
    return tokens[-1] if tokens[-1][0] == tokens[0][0] and tokens[-1] in initials_of(tokens[:-1]) else ""


def initials_of(tokens: Sequence[str]) -> set[str]:
    """With and without those of small words, if they are three letters or more."""
    of_all = of_main_words = ""
    for token in tokens:
        of_all += token[0]
        if token not in SMALL_WORDS:
            of_main_words += token[0]
    if len(of_main_words) >= MIN_INITIALS:
        return {of_all, of_main_words}
    return {of_all} if len(of_all) >= MIN_INITIALS else set()


def _address_name(text: str) -> Name:
    # The path stays in the key: on a shared host, it is what tells one organisation from another.
    address = fold(text).rpartition("://")[2].removeprefix("www.")
    labels = tuple(_words_in(address))
    return Name(text, "".join(labels), labels, host=host_of(text), is_address=True)


def _packed_name(text: str, masked: bool) -> Name:
    title = take_apart(text)
    if len(parts := title.name.split(" - ")) == 2:
        for short, full in (parts, parts[::-1]):
            if " " not in short and " " in full and _abbreviates(short, "".join(split_words(full))):
                title = title._replace(name=full, aliases=[*title.aliases, short])
    if " " not in title.name and registrable_domain(title.name):
        name = _address_name(title.name)
    else:
        name = _plain_name(title.display, title.name, split_words(title.name), masked)
    label = title.name.partition(".")[0] if name.is_address else title.name
    acronyms = [
        remark for remark in title.remarks if _abbreviates(remark, name.key) or _abbreviates(label, fold(remark))
    ]

    return name._replace(
        display=title.display,
        host=name.host or title.host,
        aliases=_other_keys([*title.aliases, *acronyms, *name.aliases], name),
        remarks=_other_keys([remark for remark in title.remarks if remark not in acronyms], name),
        parties=_other_keys(title.parties, name),
        follow_up=title.follow_up,
    )


def _other_keys(texts: Iterable[str], name: Name) -> tuple[str, ...]:
    keys: list[str] = []
    for text in texts:
        key = "".join(_tokens(split_words(text)))
        if key and key != name.key and key not in PLACEHOLDERS and key not in keys:
            keys.append(key)
    return tuple(keys)


def _tokens(spelled: list[str]) -> tuple[str, ...]:
    if len(spelled) > 1 and spelled[0] == "the":
        del spelled[0]
    while len(spelled) > 1 and (spelled[-1] in LEGAL_FORMS or spelled[-1] in ("the", "and")):
        spelled.pop()
    if _REWRITTEN_WORDS.isdisjoint(spelled) or len(spelled) == 1:
        return tuple(spelled)
    kept = (word for position, word in enumerate(spelled) if not position or word not in _INNER_FORMS)
    return tuple(full for word in kept for full in _ABBREVIATIONS.get(word) or (word,))


def _abbreviates(short: str, key: str) -> bool:
    """Whether `short` is mostly capitals, and they all occur in the key in order, from its first letter."""
    letters = iter(key)
    capitals = "".join(filter(str.isupper, short)).lower()
    fits = len(capitals) >= max(_MIN_ACRONYM_LENGTH, len(short) / 2) and key.startswith(capitals[0])
    return fits and all(letter in letters for letter in capitals)
