import csv
import io

import pytest

from threatres.library.model.entity_types import PERSON
from threatres.library.rules.authorship import vote
from threatres.library.text.bylines import split_authors
from threatres.library.text.person_names import is_person, looks_like_person, natural_name
from threatres.library.text.work_keys import isbn13
from threatres_tests.library.files import clusters, resolved


@pytest.mark.parametrize(
    ("stated", "shown"),
    [
        ("EMINESCU, MIHAI, 1850-1889", "Mihai Eminescu"),
        ("Varga, J. M. (Jonas Marek)", "Jonas Marek Varga"),
        ("Quill, Tobias, Jr.", "Tobias Quill Jr."),
        ("Quill, Tobias, Sir", "Tobias Quill"),
        ("Dr. Ada de Vriend, PhD", "Ada de Vriend"),
        ("mctavish, ewan", "Ewan McTavish"),
        ("Norvale. Department of Roads, Bridges", "Norvale. Department of Roads, Bridges"),
    ],
)
def test_a_name_is_shown_in_natural_order(stated, shown):
    assert natural_name(stated) == shown


@pytest.mark.parametrize(
    "byline",
    [
        "Ada Quill, Tobias Varga",
        "Ada Quill and Tobias Varga",
        "Quill, Ada; Varga, Tobias;",
        "QUILL, ADA/ VARGA, TOBIAS",
        "Quill, Ada, Varga, Tobias",
        "Quill, Ada Varga, Tobias",
        "Quill, Ada &amp; Tobias Varga, et al.",
        "By (author) Quill, Ada By (author) Varga, Tobias",
        "Ada Quill; Tobias Varga; Ines Moll (Translator)",
    ],
)
def test_a_list_of_authors_is_split_however_it_is_written(byline):
    assert split_authors(byline) == ("Ada Quill", "Tobias Varga")


def test_placeholders_and_organisations_are_not_split_into_people():
    assert split_authors("Not Available (NA)") == ()
    assert split_authors("Department of Roads and Bridges") == ("Department of Roads and Bridges",)
    assert split_authors("Oandapos;Hara, Nuala") == ("Nuala O'Hara",)
    assert not is_person("Norvale Research Institute")


@pytest.mark.parametrize(
    "folder", ["Accessibility help", "Accessibility Help", "New Folder", "scans 2021", "green tea"]
)
def test_a_folder_is_not_a_person(folder):
    assert not looks_like_person(folder)


def people(*names, authors=""):
    csv.writer(table := io.StringIO()).writerows(
        [("title", "author"), *((f"Book {number}", name) for number, name in enumerate(names))]
    )
    library = resolved({"c.csv": table.getvalue()} | ({"a.csv": f"author,born,aliases\n{authors}"} if authors else {}))
    return clusters(library, PERSON, "name"), library.groupings[PERSON].declined


def test_short_forms_are_one_person():
    assert people("Eminescu", "M. Eminescu", "Eminescu, Mihai") == ([["Eminescu", "M. Eminescu", "Mihai Eminescu"]], [])


def test_a_second_candidate_makes_short_forms_ambiguous():
    found, declined = people("Eminescu", "M. Eminescu", "Eminescu, Mihai", "Matei Eminescu")
    assert found == [["Eminescu"], ["M. Eminescu"], ["Matei Eminescu"], ["Mihai Eminescu"]]
    assert {merge.reason for merge in declined} == {"ambiguous: it fits 2 people"}


def test_a_second_candidate_leaves_the_forms_that_it_does_not_fit():
    found, _ = people("Eminescu", "M. Eminescu", "Mihai Eminescu", "Harieta Eminescu")
    assert found == [["Eminescu"], ["Harieta Eminescu"], ["M. Eminescu", "Mihai Eminescu"]]


@pytest.mark.parametrize(
    "names",
    [
        ("Tobias Quill Jr.", "Tobias Quill Sr."),
        ("Tobias A. Quill", "Tobias B. Quill"),
        ("Mrs. Tobias Quill", "Tobias Quill"),
        ("Ada Varga-Quill", "Ada Quill"),
    ],
)
def test_names_that_disagree_stay_apart(names):
    assert len(people(*names)[0]) == 2


def test_namesakes_with_different_years_stay_apart_and_their_name_is_ambiguous():
    found, declined = people("Ada Quill", authors='"Quill, Ada",1801,\n"Quill, Ada",1950,')
    assert found == [["Ada Quill"]] * 3
    assert len(declined) == 2


def test_a_listed_alias_joins_its_owner_and_a_bare_surname_does_not():
    found, _ = people("Nell Sparrow", "Quill", authors='"Quill, Ada",1801,"Sparrow, Nell"')
    assert found == [["Ada Quill", "Nell Sparrow"], ["Quill"]]


def credited(*bylines):
    result = vote({str(seller): [split_authors(byline)] for seller, byline in enumerate(bylines)})
    return [author.name for author in result.credited], [rival.name for rival in result.disputed]


def test_a_co_author_whom_most_sellers_omit_is_credited():
    assert credited(*["Quill, Ada"] * 5, "QUILL", *["Ada Quill; Tobias Varga"] * 2)[0] == ["Ada Quill", "Tobias Varga"]


def test_typos_and_lone_additions_are_outvoted():
    wrong = ["Ada Quil; Tobias Varga; Ines Moll", "Ada Quill Tobias Varga", "Varga Tobias", "Ada Quill, Tobais Varga"]
    assert credited(*["Ada Quill, Tobias Varga"] * 4, *wrong) == (["Ada Quill", "Tobias Varga"], [])


def test_two_authors_can_share_a_surname():
    assert credited("Quill, Ada; Quill, Tobias", "Quill") == (["Ada Quill", "Tobias Quill"], [])


def test_a_tie_between_rivals_credits_nobody():
    assert credited("Ada Quill", "Tobias Varga") == ([], ["Ada Quill", "Tobias Varga"])


def test_an_isbn_has_one_form_and_a_wrong_check_digit_has_none():
    assert {isbn13(text) for text in ("0-306-40615-2", "306406152", "urn:isbn:978-0-306-40615-7")} == {"9780306406157"}
    assert isbn13("9780306406158") == isbn13("9.78031E+12") == ""
