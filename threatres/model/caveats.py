"""The warnings that go out with answers."""

CAVEAT = "threatres repeats what public catalogues state. It does not verify that an incident happened."
COUNT_CAVEATS = [
    "Doubtful merges are declined, so one incident can be counted twice.",
    "Only what the catalogues report is counted, and nothing here verifies that it happened.",
]
