"""The one list of resolution rules. A test holds the tables in docs/rules.md to it."""

from threatres.incidents.rules.events import (
    claims,
    close_dates,
    exact_facts,
    listings,
    repeated_filings,
    sequence,
    similar_counts,
)
from threatres.incidents.rules.events.declaration import EventRule
from threatres.incidents.rules.victims import (
    aliases,
    cut_names,
    domains,
    headlines,
    longer_names,
    namesakes,
    similar_names,
    typos,
    variants,
    weak_names,
)
from threatres.incidents.rules.victims.declaration import VictimRule

RULES: tuple[VictimRule | EventRule, ...] = (
    # Every victim rule is applied. `same_name` must precede those that compare names, because it finds the namesakes.
    domains.SAME_DOMAIN,
    namesakes.SAME_NAME,
    aliases.ALIAS,
    domains.SIMILAR_DOMAIN,
    domains.NAME_IN_DOMAIN,
    variants.NAME_VARIANT,
    variants.WORD_ORDER,
    typos.TYPO,
    longer_names.LONGER_NAME,
    headlines.HEADLINE,
    similar_names.SIMILAR_NAME,
    cut_names.CUT_OFF,
    weak_names.WEAK_NAME,
    # Event rules and their branches are tried in this order, and the first that matches a pair of records decides.
    claims.DOMAIN_WINDOW,
    claims.NAME_WINDOW,
    exact_facts.SAME_COUNT,
    exact_facts.SAME_BREACH_DATE,
    claims.INSTALMENT,
    claims.BULK_DATE,
    repeated_filings.REPEATED_FILING,
    listings.SAME_LISTING,
    similar_counts.SIMILAR_COUNT,
    close_dates.FILED_TOGETHER,
    close_dates.COARSE_DATE,
    close_dates.CLOSE_DATES,
    sequence.SEQUENCE,
)

VICTIM_PASS = tuple(rule for rule in RULES if isinstance(rule, VictimRule))
EVENT_PASS = tuple(rule for rule in RULES if isinstance(rule, EventRule))
