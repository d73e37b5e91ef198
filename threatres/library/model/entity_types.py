"""The entity types, link types and document types of the research library."""

from enum import StrEnum

# Raise this when a change to the library's rules can change a stored result.
LIBRARY_RULES_VERSION = 1

WORK, PERSON, PLACE, CONCEPT = "work", "person", "place", "concept"
# A name that waits for review as a work's author. It becomes a person only once it is confirmed.
PROPOSED_AUTHOR = "proposed-author"
# A document's whole text is a record of its own, so that only the search for mentions has to read it.
TEXT = "text"

# The types of link from a work. A mention is a known entity that a document names; MENTIONS also names its resolver.
WRITTEN_BY, MENTIONS = "written_by", "mentions"
# The entity type of a decision on whether a person wrote a work.
AUTHORSHIP = "authorship"

# Fields that identify a person in an authority file. Different values of one field mean different people.
AUTHORITY_IDS = ("wikidata_id", "openlibrary_id", "viaf_id", "gutenberg_id")


class DocumentType(StrEnum):
    THREAT_REPORT = "threat report"
    INDICATOR_LIST = "indicator list"
    BULK_LIST = "bulk list"
    BOOK = "book"
    OTHER = "document"
