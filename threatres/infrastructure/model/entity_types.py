"""The entity and link types of infrastructure. Each of its records names its entity in the field `key`."""

ADDRESS = "address"
NETWORK = "network"
ASN = "asn"
DOMAIN = "domain"
ORGANISATION = "organisation"
CONTACT = "contact"
TYPES = (ADDRESS, NETWORK, ASN, DOMAIN, ORGANISATION, CONTACT)
# The record type of a regular expression from a warning list. Such a record forms no entity.
PATTERN = "pattern"

HELD_BY = "held_by"
ABUSE_CONTACT = "abuse_contact"
KNOWN_VICTIM = "known_victim"
CO_OCCURS = "co_occurs"
