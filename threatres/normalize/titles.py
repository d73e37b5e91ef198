"""Takes a title apart: the name itself, and everything that catalogues pack around it."""

import html
import re

from threatres.model.values import Value
from threatres.normalize.domains import host_of, registrable_domain
from threatres.normalize.patterns import lazy_pattern
from threatres.normalize.places import MIN_COUNTRY_NAME_LENGTH, country_code
from threatres.normalize.vocabulary import any_pattern, any_word

MAX_TITLE_LENGTH = 400
_MIN_GLUED_LENGTH = 6

_TYPOGRAPHY = str.maketrans("‐‑‒–—−’‘´`“”„", "------''''\"\"\"", "\u200b\u200c\u200d\u200e\u200f\ufeff\xad®™©")
_MOJIBAKE = lazy_pattern("[ÃÂÅÄÐÑâ][\x80-\xbf\u0152-\u2122]")
_AMPERSANDS = lazy_pattern("&(?:amp;)+")
_TAG = lazy_pattern(r"</?(?:br|b|i|p|em|span|strong)\s*/?>", re.IGNORECASE)
_GLUED_JOINT = lazy_pattern(r"(?<=[\w.,])(dba|d/b/a|fka|f/k/a|on[bB]ehalf[oO]f)(?=[A-Z])")
_WORD_BOUNDARY = lazy_pattern(
    r"(?<=[a-z])(?=[A-Z])|(?<=[a-z]{4})(?=of[A-Z])|(?<=s)(?=and[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
)
_GLUED = lazy_pattern(r"[a-z'][A-Z][a-z]+[A-Z]|[a-zA-Z],?(?:Inc|LLC|LLP|Ltd|Company|Breach)|[a-z][A-Z][a-z]{7}|\w{18}")

_FOLLOW_UP = any_pattern("follow_up_patterns")
_STATUS = f"{_FOLLOW_UP}|{any_pattern('status_patterns')}"
_HAS_FOLLOW_UP = lazy_pattern(rf"\b(?=\w)(?:{_FOLLOW_UP})", re.IGNORECASE)
_HAS_STATUS = lazy_pattern(rf"\b(?=\w)(?:{_STATUS})", re.IGNORECASE)
_STATUS_HEAD = lazy_pattern(
    r"^(?:(?:announcement|protected|updates?|(?:new )?(?:data )?leak|dormant|duplicate|breach at|sold|business name\*?)"
    r" ?[:*]|(?:(?:full|fully) )?(?:leak|leaked|published|disclosed|hacked|updated) ?(?:[:!]|[-|] )"
    r"|(?:(?:full|new) )?(?:data |security )?(?:leak|leaks|leakage|breach) (?:of|from)\b(?: company\b)?) *",
    re.IGNORECASE,
)
# After a separator any status word ends the name. Without one, only phrases that no name contains do.
_STATUS_TAIL = lazy_pattern(
    rf"(?: ?[-|/:] | [-|/]|[.,!] )[ -]*(?:{_STATUS})(?<!supplemental)(?<!supplement).*"
    r"|[ -]+supplement(?:al)?(?: notice)?$"
    r"|[ -]+(?:(?:was|has been|have been|is|will be|going to be) (?:hacked|leaked|breached|published)|hacked\b"
    r"|(?:(?:full|fully|new|huge) )*(?:(?:data|files?) )?leak(?:ed|age)?(?: data)?\W*$"
    r"|fully (?:published|disclosed|uploaded)|(?:first|second|third|next|last|final|1st|2nd|3rd) (?:batch|part|pack)\b"
    r"|(?:(?:all|full|\d+ ?[gt]b) )?data (?:stolen|dump|download|upload(?:ed)?)\W*$"
    r"|(?:files )*part ?\d|(?:data|security) ?breach"
    r"|(?:breach|incident) ?notification|press release$|\d+% ?disclosed"
    r"|\*?(?:updated?|addendum|amended|breach|disclosed|published|(?-i:(?<=[a-z] )SOLD))\*?$"
    r"|data ?(?:base)? (?:on|for) sale|(?:full )?data ?base$"
    r"|email addresses$|(?<=\.\w\w )forums?$|(?<=\.\w{3} )forums?$).*",
    re.IGNORECASE,
)
# Prose that goes on after the name.
_SENTENCE = lazy_pattern(r"(?<=[A-Za-z.]) (?:- [a-z]+,? [a-z]|(?:is|was|has|will|claimed|reported) [a-z]).*")
_CARE_OF = lazy_pattern(r",? (?:c/o|through|for itself) .*|, ?\(?\d{3}\)?[ -]\d{3}-\d{4}.*")
_AFTER_LEGAL_FORM = lazy_pattern(r"(?:(?<=Inc\.)|(?<=Inc|LLC|LLP|Ltd)|(?<=Corporation)), [^,(/]*$")
# When firms file together, the filing belongs to the first that is named.
_FORM = r"(?:Inc|LLC|LLP|Ltd|Corporation)\b"
_CO_FILERS = lazy_pattern(
    rf"(\b{_FORM}\.?) ?(?:,? (?:and|&) (?!Co\b)|[,;/] ?(?=.*\b(?:{_FORM}|and |et al)))(?!.*\bPlan|{_FORM})"
)
_STREET = any_word("street_words")
_ADDRESS = lazy_pattern(
    rf"(?:[,;] ?| )(?:p\.? ?o\.? box \d|\d+[a-z]? [\w .'-]{{0,40}}\b{_STREET}\b\.?"
    r"(?:,| \w+ ?\w*,| (?:suite|ste)\b)).*"
    rf"|[,;] ?(?:\d+[a-z]?|one|two),? (?:[\w .'-]{{0,40}}\b{_STREET}\b|.*\b\d{{5}}\b|.*, ?(?-i:[A-Z]{{2}})\b).*"
    r"|(?:,[^,]+| \d+ [^,]+),? (?-i:[A-Z]{2}),? \d{5}\b.*",
    re.IGNORECASE,
)
_BRACKET = lazy_pattern(r"[(\[<]([^()\[\]<>]*)(?:[)\]>]|$)")
_FOR_PARTY = lazy_pattern(r"[ ,(\[-]+(?:(?:reporting|filing) )?(?:on ?behalf ?of|o/b/o|obo)\b[ :]*", re.IGNORECASE)
_OTHER_NAME = lazy_pattern(
    r"(?:^|[ ,;-]+)(?:[dfan][/.]? ?[bk][/.]a\b[/.]?|dba\b|fka\b|aka\b|t/a\b|trading as"
    r"|(?:which )?(?:doing|does) business (?:as|under)|(?:formerly|also|now|previously) known as|formerly\b)[ :,]*",
    re.IGNORECASE,
)
_AND_FAMILY = lazy_pattern(
    r"(?:,? (?:and ?/ ?or|and|&|including)|,) (?:(?:its?|their|certain|all|of|wholly|owned)[ -])*"
    r"(?:affiliate[sd]|subsidiar(?:y|ies)|related (?:entities|companies))\b.*"
    r"|,? an? (?:\w+ ){1,3}(?:corporation|liability company)\b|(?:,| -) an? (?:\w+ ){1,3}company$"
    r"|,? an? (?:wholly[ -]owned )?(?:division|subsidiary|member|part) of .*"
    r"|, (?:subs\.?|subsidiary) of .*|,? (?:and|&) others$",
    re.IGNORECASE,
)


class Title(Value, frozen=True):
    name: str
    # The name with its aliases and remarks, and without status words or an address.
    display: str
    host: str
    aliases: list[str]
    remarks: list[str]
    parties: list[str]
    follow_up: bool


def repair(text: str) -> str:
    """One line, without entities, tags, mojibake or typographic variants."""
    text = text[:MAX_TITLE_LENGTH]
    if "&" in text and ";" in text:
        text = html.unescape(html.unescape(_AMPERSANDS.sub("&amp;", text)))
    if not text.isascii():
        if _MOJIBAKE.search(text):
            from ftfy import fix_encoding

            text = fix_encoding(text)
        text = text.translate(_TYPOGRAPHY)
    if "<" in text:
        text = _TAG.sub(" ", text)
    return " ".join(text.replace("%20", " ").split())


def restore_spaces(text: str) -> str:
    """`NorvaleFreightInc` gives three words. A brand with one inner capital, such as `NorCorp`, stays whole."""
    first = text.partition(" ")[0]
    may_be_glued = len(first) >= _MIN_GLUED_LENGTH and not first[1:].islower()
    if not (may_be_glued and _GLUED.search(first)) or registrable_domain(first):
        return text
    return _WORD_BOUNDARY.sub(" ", _GLUED_JOINT.sub(r" \1 ", first)) + text[len(first) :]


def take_apart(text: str) -> Title:
    """Split a title into the name, its aliases, bracketed remarks, the parties that it files for, and its host."""
    text, _, packed = text.partition("\\")
    title = Title(name="", display="", host="", aliases=[], remarks=[], parties=[], follow_up=False)
    removed, hosts = [packed] if packed else [], []

    def without(pattern: re.Pattern[str], text: str) -> str:
        if (found := pattern.search(text)) and (rest := text[: found.start()] + text[found.end() :]):
            removed.append(found[0])
            return rest
        return text

    def take_host_or_status(part: str) -> bool:
        if registrable_domain(part):
            hosts.append(host_of(part))
        elif _HAS_STATUS.search(part):
            removed.append(part)
        else:
            return False
        return True

    if "," in text or text[-1:].isdigit():
        addressed, text = text, without(_ADDRESS, text)
        if text != addressed and not _OTHER_NAME.search(text):
            text = without(_AFTER_LEGAL_FORM, text)
    text = _BRACKET.sub(lambda found: " " if take_host_or_status(found[1]) else found[0], text).strip() or text
    if _HAS_STATUS.search(text) or ":" in text or text.lower().endswith(("base", "addresses", "forum", "forums")):
        text = without(_STATUS_TAIL, without(_STATUS_HEAD, text))
    if not text.islower():
        text = without(_SENTENCE, text)
    if "|" in text or " - " in text:
        first, *others = re.split(r"( ?\| ?| - )", text)
        if registrable_domain(first):
            hosts.insert(0, host_of(first))
        text = first + "".join(
            separator + part
            for separator, part in zip(others[::2], others[1::2], strict=True)
            if not take_host_or_status(part)
        )
    display = " ".join(text.split()).strip(" ,;:-|/")

    name, *parties = _FOR_PARTY.split(display, 1)
    title.parties.extend(party.strip(" )]") for party in parties)
    name = _BRACKET.sub(lambda found: _read_bracket(found[1].strip(" \"'"), title), name).strip() or name
    name, *aliases = _OTHER_NAME.split(name)
    if not name and aliases:
        name = aliases.pop(0)
    title.aliases.extend(aliases)
    name = without(_CARE_OF, without(_AND_FAMILY, name)).strip(" ,;:-|/")
    if (found := _CO_FILERS.search(name)) and found.start():
        title.remarks.append(name[found.end() :])
        name = name[: found.end(1)]
    host = host_of(name) if registrable_domain(name) else hosts[0] if hosts else ""
    return title._replace(name=name, display=display, host=host, follow_up=any(map(_HAS_FOLLOW_UP.search, removed)))


def _read_bracket(inner: str, title: Title) -> str:
    """Add a bracket's text to the title's aliases or remarks, and return the part that stays in the name."""
    if (len(inner) >= MIN_COUNTRY_NAME_LENGTH or inner.upper() in ("US", "USA", "UK")) and country_code(inner):
        # The country stays in the name, to keep a national branch apart from its parent.
        return f" {inner} "
    remark, *aliases = _OTHER_NAME.split(inner)
    title.aliases.extend(aliases)
    if remark:
        title.remarks.append(remark)
    return " "
