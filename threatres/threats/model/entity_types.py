"""The words for threat entities: actors, malware, tools and the other STIX objects."""

# The owning group that every user is in.
EVERYONE = "everyone"

THREAT_ACTOR, MALWARE, TOOL = "threat-actor", "malware", "tool"
# These match on aliases too.
ALIASED_TYPES = (THREAT_ACTOR, "intrusion-set", MALWARE, TOOL)
# STIX's own names, but for its "report", which here is the record type of incident catalogues.
TYPES = (
    *ALIASED_TYPES,
    *("attack-pattern", "campaign", "course-of-action", "grouping", "identity", "incident", "indicator"),
    *("infrastructure", "location", "malware-analysis", "note", "observed-data", "opinion", "threat-report"),
    "vulnerability",
)
# Records that are no entity: a relationship becomes a link, an edit amends a contributor, and the rest are only kept.
RELATIONSHIP, EDIT, OTHER_OBJECT = "relationship", "edit", "stix-object"

# A standalone entity has one record. A unified one has several, each of which is then contributing.
STANDALONE, CONTRIBUTING, UNIFIED = "standalone", "contributing", "unified"
