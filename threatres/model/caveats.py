"""The warning that goes out with every answer."""

CAVEAT = "threatres repeats what public catalogues state. It does not verify that an incident happened."
