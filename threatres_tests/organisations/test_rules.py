"""The keys of listings, and the ties in a record's own words."""

import pytest

from threatres.organisations.model.listings import Listing
from threatres.organisations.model.ties import Relation, StatedTie
from threatres.organisations.rules.listings import index_listing, listed_ties
from threatres.organisations.rules.wording import worded_ties


def ties_in(title, description="", is_claim=False):
    """`*` stands for the record's own organisation."""
    found = worded_ties("record", title, description, is_claim)
    return [
        ("*" if tie.left.record_id else tie.left.name, tie.relation, "*" if tie.right.record_id else tie.right.name)
        for tie in found
    ]


@pytest.mark.parametrize(
    ("title", "relation", "other"),
    [
        ("Quillo Corporation, a wholly owned subsidiary of Norvale, Inc.", "parent", "Norvale, Inc."),
        ("Quillo (a division of Norvale Freight, LLC)", "parent", "Norvale Freight, LLC"),
        ("Quillo Inc. - A Norvale Company", "parent", "Norvale"),
        ("Quillo, Inc. f/k/a Tarnwick", "former_name", "Tarnwick"),
        ("Quillo Health (formerly known as Tarnwick Infirmary)", "former_name", "Tarnwick Infirmary"),
        ("Quillo LLC, parent company of Tarnwick Stores Inc.", "subsidiary", "Tarnwick Stores Inc."),
    ],
)
def test_a_title_ties_its_own_organisation(title, relation, other):
    assert ties_in(title) == [("*", relation, other)]


@pytest.mark.parametrize(
    ("description", "tie"),
    [
        ("On Monday, Quillo, a subsidiary of Danish toy maker Norvale, was hit.", ("*", "parent", "Norvale")),
        ("Ohio-based Quillo is a brand of Texas-based Norvale. Files leaked.", ("*", "brand_owner", "Norvale")),
        ("Norvale's packaging subsidiary Quillo Freight was hit.", ("Norvale", "subsidiary", "*")),
        (
            '<a href="https://quillo.example">Quillo</a> (now known as Tarnwick) was hit.',
            ("*", "later_name", "Tarnwick"),
        ),
        ("Its vendor Tarnwick, a unit of Norvale, lost a disk.", ("Tarnwick", "parent", "Norvale")),
    ],
)
def test_a_description_ties_the_two_that_it_names(description, tie):
    assert ties_in("Quillo Freight", description) == [tie]


@pytest.mark.parametrize(
    ("title", "description"),
    [
        ("Quillo, a Delaware company", ""),
        ("Quillo, a Swedish company", ""),
        ("Quillo Inc. and its subsidiaries", ""),
        ("Quillo's X (formerly Twitter) account", ""),
        ("Quillo", "ATMs owned by Quillo were skimmed as part of Operation Tarnwick."),
        ("Quillo", "A physician formerly with Tarnwick told a parent of Ann Vale."),
        ("Quillo", "Quillo, a former subsidiary of Norvale, was hit."),
        ("Quillo", "Quillo is a subsidiary of Norvale's rival. Quillo is a division of The Company."),
        ("Quillo", "Quillo, a subsidiary of Abcdefgh.onion, was hit."),
    ],
)
def test_other_uses_of_the_words_tie_nothing(title, description):
    assert ties_in(title, description) == []


def test_an_attacker_is_not_quoted_on_who_owns_a_victim():
    assert ties_in("Quillo", "Quillo, owned by Ann Vale, did not pay.") == [("*", "parent", "Ann Vale")]
    assert ties_in("Quillo", "Quillo, owned by Ann Vale, did not pay.", is_claim=True) == []


@pytest.mark.parametrize(
    ("listing", "keys", "domains"),
    [
        (Listing("Norvale Holdings (France)", aliases=["NV", "Tarnwick SA"]), ["norvale", "tarnwick"], []),
        (Listing("Apex International Group"), ["apexinternational"], []),
        (
            Listing("Norvale Data Freight", websites=["https://www.ndf.com/en/"]),
            ["ndf", "norvaledatafreight"],
            ["ndf.com"],
        ),
        (Listing("Norvale Data Freight", websites=["ndf.de"], acronyms=["NDF"]), ["norvaledatafreight"], ["ndf.de"]),
        (Listing("Norvale Health", websites=["norvale.org"]), ["norvale", "norvalehealth"], ["norvale.org"]),
        (Listing("Norvale College", websites=["norvale.edu"], sector="Education"), ["norvalecollege"], ["norvale.edu"]),
        (Listing("Quillo", websites=["https://norvale.com/units/quillo", "quillo.norvale.com"]), ["quillo"], []),
        (
            Listing(
                "Norvale (Spain)",
                websites=["norvale.com", "norvale.es"],
                country="ES",
                ties=[StatedTie(Relation.PARENT, "Norvale (France)")],
            ),
            ["norvalespain"],
            ["norvale.es"],
        ),
    ],
)
def test_a_listing_has_only_the_names_and_domains_that_are_its_own(listing, keys, domains):
    indexed = index_listing(listing)
    assert (indexed.name_keys, indexed.domains) == (keys, domains)


def test_respellings_and_empty_shells_are_no_former_names():
    names = [
        ("Blue Acquisition Corp", "2001", "2003"),
        ("TARNWICK CORP", "2003", "2010"),
        ("Tarnwick Holdings, Inc.", "2010", "2019"),
        ("NORVALE INC", "2019", "2021"),
    ]
    ties = [StatedTie(Relation.FORMER_NAME, name, "", since, until) for name, since, until in names]
    (tie,) = listed_ties(Listing("Norvale, Inc.", ties=ties), "sec_names", "record")
    assert (tie.right.name, tie.since, tie.until) == ("Tarnwick Holdings, Inc.", "2003", "2019")
