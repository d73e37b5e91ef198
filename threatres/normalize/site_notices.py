"""Posts on a leak site that speak to its readers, such as `New blog domain`, and name no victim."""

from functools import lru_cache

from threatres.model.records import Report
from threatres.normalize.reports import Normalized
from threatres.normalize.vocabulary import words

_CUES = words("site_notice_cues")
_NOTICE_WORDS = _CUES | words("site_notice_words")
_CONTACT_PAGES = {("contact", "us"), ("about", "us"), ("press", "release"), ("for", "press")}


def is_site_notice(report: Report, record: Normalized) -> bool:
    """Whether a claim is such a post, a tile of a seized site, or a note from the catalogue's own maintainer."""
    if record.actor == report.source != "" or _is_seized_site(report.actor):
        return True
    if record.domain or not (tokens := record.name.tokens):
        return False
    own_names = record.actor, f"{record.actor}s", report.actor.lower()
    if tokens[0] not in _NOTICE_WORDS and tokens[0] not in own_names:
        return False
    others = [token for token in tokens if token not in own_names and not token.isdigit()]
    names_itself = any(token in own_names for token in tokens)
    has_cue = names_itself or not _CUES.isdisjoint(others) or tokens in _CONTACT_PAGES
    is_plain = not (record.name.masked or record.name.cut or record.name.legal_form)
    return is_plain and has_cue and bool(others) and _NOTICE_WORDS.issuperset(others)


@lru_cache(maxsize=1 << 12)
def _is_seized_site(actor: str) -> bool:
    return any(word in actor.lower()[1:] for word in words("seized_site_words"))
