"""The words of the research library."""

from enum import StrEnum

# Raise this when a change to the library's rules can change a stored result.
LIBRARY_RULES_VERSION = 1

WORK, PERSON, PLACE, CONCEPT = "work", "person", "place", "concept"
# A name that waits for review as a work's author. It is no person until then.
PROPOSED_AUTHOR = "proposed-author"
# A document's whole text is a record of its own, so that only the search for mentions has to read it.
TEXT = "text"

# Link types, from a work. Mentions also have a resolver of that name.
WRITTEN_BY, MENTIONS = "written_by", "mentions"
# What a decision on "did this person write this work?" gives as its entity type.
AUTHORSHIP = "authorship"

# Fields that identify a person in an authority file. Two values of one field are two people.
AUTHORITY_IDS = ("wikidata_id", "openlibrary_id", "viaf_id", "gutenberg_id")


class DocumentType(StrEnum):
    THREAT_REPORT = "threat report"
    INDICATOR_LIST = "indicator list"
    BULK_LIST = "bulk list"
    BOOK = "book"
    OTHER = "document"
