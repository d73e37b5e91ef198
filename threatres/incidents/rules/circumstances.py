"""What else two groups of records share, apart from the evidence of one incident."""

from collections.abc import Callable, Sequence

from threatres.incidents.rules.corpus import Corpus
from threatres.incidents.rules.evidence import FIRM, NEAR, STRONG, PairEvidence, strongest_evidence
from threatres.incidents.rules.periods import YEAR
from threatres.normalize.intervals import DAY_LENGTH, gap
from threatres.normalize.places import region_code

_MOST_YEARLY_RECORDS = 50
# Looks for something that two groups of records share, and that can count as `NEAR` when their dates do not.
Circumstance = Callable[[Corpus, Sequence[int], Sequence[int]], PairEvidence | None]


def same_group(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> PairEvidence | None:
    """The same group at any time. Directories count as one group, as they name a site with or without its domain."""

    def group(node: int) -> str:
        return corpus.records[node].actor or ("directories" if corpus.reports[node].kind == "directory" else "")

    groups = {group(node): node for node in lefts}
    for node in rights:
        if group(node) and group(node) in groups:
            return PairEvidence(NEAR, groups[group(node)], node, f"both named by {group(node)}")
    return None


def same_year(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> PairEvidence | None:
    """A record that gives only a year, and one from another source with a date in that year."""
    reports, records = corpus.reports, corpus.records
    for yearly_nodes, others in ((lefts, rights), (rights, lefts)):
        for node in yearly_nodes[:_MOST_YEARLY_RECORDS]:
            if (year := records[node].date) and year.precision == "year" and reports[node].kind != "notice":
                for other in others:
                    dates = records[other].breach, records[other].reported
                    if reports[node].source != reports[other].source and any(d and not gap(d, year) for d in dates):
                        left, right = (node, other) if others is rights else (other, node)
                        return PairEvidence(NEAR, left, right, "dated in the same year")
    return None


def same_region(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> PairEvidence | None:
    regions = {region_code(corpus.reports[node].region): node for node in lefts if corpus.reports[node].region}
    for node in rights if regions else ():
        if (region := region_code(corpus.reports[node].region)) in regions:
            return PairEvidence(NEAR, regions[region], node, f"both in {region}")
    return None


def same_regulator(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> PairEvidence | None:
    regulators = {corpus.reports[node].source: node for node in lefts if corpus.reports[node].kind == "notice"}
    for node in rights if regulators else ():
        if (source := corpus.reports[node].source) and source in regulators:
            return PairEvidence(NEAR, regulators[source], node, f"both file with {source}")
    return None


def are_claims(corpus: Corpus, evidence: PairEvidence) -> bool:
    return corpus.reports[evidence.left].kind == corpus.reports[evidence.right].kind == "claim"


def filed_separately(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int], evidence: PairEvidence) -> bool:
    """Whether only the press ties two names that each filed a notice then. It often gives a subsidiary's parent."""
    reports, records = corpus.reports, corpus.records
    if evidence.level is STRONG or "press" not in (reports[evidence.left].kind, reports[evidence.right].kind):
        return False
    when = records[evidence.left].date
    left_notices, right_notices = (
        [
            node
            for node in nodes
            if reports[node].kind == "notice"
            and when
            and (filed := records[node].reported)
            and gap(when, filed) <= YEAR
        ]
        for nodes in (lefts, rights)
    )
    return bool(left_notices and right_notices) and strongest_evidence(corpus, left_notices, right_notices).level < FIRM


def listed_side_by_side(corpus: Corpus, lefts: Sequence[int], rights: Sequence[int]) -> bool:
    """Whether one source listed both names on one day, which suggests that they are two organisations."""

    def listing_days(nodes: Sequence[int]) -> set[tuple[str, str]]:
        reports = (corpus.reports[node] for node in nodes)
        return {
            (report.source, report.reported[:DAY_LENGTH]) for report in reports if report.source and report.reported
        }

    return not listing_days(lefts).isdisjoint(listing_days(rights))
