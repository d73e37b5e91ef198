"""The types and statuses of threat entities: actors, malware, tools and the other STIX objects."""

THREAT_ACTOR, INTRUSION_SET, MALWARE, TOOL = "threat-actor", "intrusion-set", "malware", "tool"
# These types match on aliases as well as on titles.
ALIASED_TYPES = (THREAT_ACTOR, INTRUSION_SET, MALWARE, TOOL)
# These are STIX's names, except that its "report" is "threat-report", because incident records have the type "report".
TYPES = (
    *ALIASED_TYPES,
    *("attack-pattern", "campaign", "course-of-action", "grouping", "identity", "incident", "indicator"),
    *("infrastructure", "location", "malware-analysis", "note", "observed-data", "opinion", "threat-report"),
    "vulnerability",
)
# Record types that form no entity. A relationship becomes a link, an edit amends a record, and others are only stored.
RELATIONSHIP, EDIT, OTHER_OBJECT = "relationship", "edit", "stix-object"

# A standalone entity has one record. A unified one has several, each of which is then contributing.
STANDALONE, CONTRIBUTING, UNIFIED = "standalone", "contributing", "unified"

MAX_NAME_LENGTH = 500
MAX_ALIASES = 500
MAX_CONFIDENCE = 100
MAX_HALF_LIFE_DAYS = 36_500
