import gzip
import json

import pytest

from threatres.library.model.entity_types import PERSON, TEXT, WORK
from threatres.library.sources import formats
from threatres.library.sources.files import parse_file
from threatres.model.errors import BadPayload
from threatres_tests.library.files import clusters, epub, pdf, prose, records, resolved, work

BODY = prose()
BOOK = f"The Salt Road\nby Ada Quill\n\n{BODY}"
ADA = "<dc:title>The Salt Road</dc:title><dc:creator>Quill, Ada</dc:creator>"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", BOOK),
        ("a.txt", BOOK.replace("\n", "\r\n").encode("utf-16")),
        ("a.txt.gz", gzip.compress(BOOK.encode())),
        ("a.txt", f"Title: The Salt\n  Road\n\nAuthor: Quill, Ada\n\n{BODY}"),
        ("a.txt", f"The Salt Road, by Ada Quill\n\n{BODY}"),
        ("a.txt", f"The Salt Road\n\nby\n\nADA QUILL\n\nTranslated\nby Ines Moll\n\n{BODY}"),
        ("Ada Quill/a.txt", f"Ada Quill\nThe Salt Road\n\n{BODY}"),
        ("Ada Quill - x.txt", f"The Salt Road by Ada Quill\n\n{BODY}"),
        ("a.md", f'---\ntitle: "The Salt Road"\nauthors:\n- Ada Quill\n---\n{BODY}'),
        ("a.md", f"# The Salt Road\n\n*By [Ada Quill](https://example.org) | 3 March 2021*\n\n{BODY}"),
        ("a.html", f"<title>The Salt Road | Site</title><h1>The Salt Road</h1><p>By <a>Ada Quill</a></p><p>{BODY}"),
        ("a", f'<!DOCTYPE html><title>The Salt Road</title><meta name="author" content="Ada Quill"><p>{BODY}'),
        ("a.pdf", pdf(BOOK, title="Microsoft Word - draft.docx", author="Tom Typist")),
        ("a.pdf", pdf(BODY, title="The Salt Road", author="Ada Quill")),
        ("a.epub", epub(BODY, f'{ADA}<dc:creator opf:role="trl">Ines Moll</dc:creator>')),
    ],
    ids=lambda value: value if len(value) < 20 else "",
)
def test_every_format_gives_the_title_and_the_author(name, content):
    stated = work(content, name)
    assert (stated["title"], stated["authors"]) == ("The Salt Road", ["Ada Quill"])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("Nikola Tesla/a.txt", f"Nikola Tesla\nA Biography\n\n{BODY}"),
        ("Nikola Tesla/a.txt", f"Nikola Tesla\nEarly Years\n\nTesla was born at midnight in a storm.\n{BODY}"),
        ("Nikola Tesla - Lightning.txt", BODY),
        ("a.pdf", pdf(f"Tesla was born in a storm.\n{BODY}", title="The Life of Tesla", author="Nikola Tesla")),
    ],
    ids=range(4),
)
def test_a_name_without_evidence_is_only_proposed(name, content):
    stated = work(content, name)
    assert "authors" not in stated
    assert "Nikola Tesla" in stated["proposed_authors"]


def test_a_biography_is_credited_to_its_author():
    assert work(f"Nikola Tesla\nby Ada Quill\n\n{BODY}", "Nikola Tesla/a.txt")["authors"] == ["Ada Quill"]


@pytest.mark.parametrize(
    "opening",
    [
        "The Salt Road\nTranslated by Ines Moll",
        "The Salt Road\nBy the time we came home",
        "It is said that the old road over the marsh was first walked\nby Ines Moll",
        "The works were founded\nby Ines Moll",
    ],
)
def test_not_every_by_is_a_byline(opening):
    assert "authors" not in work(f"{opening}\n{BODY}")


@pytest.mark.parametrize("account", ["Administrator", "jsmith", "Accessibility help"])
def test_an_account_in_the_properties_is_not_an_author(account):
    assert "authors" not in work(pdf(BODY, author=account), "a.pdf")


def test_a_folder_that_is_not_a_name_proposes_nobody():
    assert [record.type for record in records(BODY, "Accessibility help/a.txt")] == [WORK, TEXT]


def test_a_file_name_is_a_title_only_if_its_words_are_in_the_text():
    assert work(BODY, "d/Winter_Harbour.txt")["title"] == "Winter Harbour"
    assert "title" not in work(BODY, "d/Winter Olympics.txt")


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("", None),
        ("TLP:WHITE", "clear"),
        ("Classification: TLP:GREEN", "green"),
        ("This is not TLP:CLEAR", None),
        ("TLP:CLEAR\nbut the annex is TLP:RED", "red"),
        ("TLP:AMBER+STRICT", "amber+strict"),
        ("**TLP:** RED", "red"),
        ("TLP – Amber Strict", "amber+strict"),
        ("TLP: redacted", None),
        *(
            (f"TLP:CLEAR\n{label}AMBER", "amber")
            for label in ("Traffic Light Protocol: ", "TLP level: ", "TLP (", "TLP：")
        ),
        ("TLP:GREEN/AMBER", "amber"),
    ],
)
def test_a_document_has_the_strictest_marking_that_it_names(text, level):
    assert {record.fields.get("tlp") for record in records(f"{text}\n{BOOK}", "a.txt")} == {level}


INDICATORS = "value,type,tlp\n192.0.2.1,ip,\n192.0.2.2,ip,\n192.0.2.3,ip,"
STIX_RED = "marking-definition--5e57c739-391a-4eb3-b6be-7d15ca92d5ed"


@pytest.mark.parametrize(
    ("name", "content", "level"),
    [
        ("plan_TLP_RED.txt", f"TLP:CLEAR\n{BOOK}", "red"),
        ("TLP-CLEAR/plan.txt", BOOK, None),
        ("a.html", f"<html><head><title>[TLP:RED] Plan</title></head><body>{BODY}", "red"),
        ("a.csv", f"TLP:RED\n\n{INDICATORS}", "red"),
        ("a.csv", f"{INDICATORS}red", "red"),
        ("a.csv", "TLP:RED\n\ntitle,author\nSalt,Ada Quill\n", "red"),
        ("a.txt", "title,author,TLP\nSalt,Ada Quill,Red\n", "red"),
        ("a.json", f'{{"type": "bundle", "objects": [{{"name": "P", "object_marking_refs": ["{STIX_RED}"]}}]}}', "red"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_marking_outside_the_text_restricts_and_never_releases(name, content, level):
    assert {record.fields.get("tlp") for record in records(content, name)} == {level}


def addresses(count, comment=""):
    return "\n".join(f"10.1.{number // 250}.{number % 250} {comment}" for number in range(count))


@pytest.mark.parametrize(
    ("name", "content", "kind"),
    [
        ("a.txt", addresses(60), "bulk list"),
        ("a.txt", addresses(600, "seen scanning port 22 on Monday"), "bulk list"),
        ("a.txt", f"# Public resolvers\n{addresses(8)}", "bulk list"),
        ("a.csv", f"ip,score\n{addresses(600, ',5')}", "bulk list"),
        ("a.json", json.dumps({"name": "Scanners", "type": "cidr", "list": ["10.0.0.1"]}), "bulk list"),
        ("a.csv", f"value,description\n{addresses(60, ',used to stage the second implant')}", "indicator list"),
        ("a.txt", f"The implant and its backdoor call these.\n{BODY}\n{addresses(10)}", "threat report"),
        ("a.epub", epub(BODY), "book"),
        ("a.txt", BODY, "document"),
    ],
    ids=range(9),
)
def test_the_type_of_a_document_is_recognised(name, content, kind):
    found = records(content, name)
    assert found[0].fields["document_type"] == kind
    assert (TEXT in {record.type for record in found}) == (kind != "bulk list")


def test_scripts_and_markup_are_not_part_of_the_text():
    page = "<html><script>var hidden</script><p>One <b>bo</b>ld</p><table><tr><td>a<td>b</table><img src='//10.0.0.1'>"
    assert formats.read_html(page).text.split() == ["One", "bold", "a", "b"]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b" \n", "empty"),
        ("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        ("a.pdf", pdf(BOOK)[:300], "not a readable PDF"),
        ("a.pdf", pdf(BOOK, password="secret"), "encrypted"),
        ("a.pdf", pdf(pages=4), "limit of 3 pages"),
        ("a.epub", epub(BODY)[:200], "truncated"),
        ("a.epub", epub(" " * 40_000_000), "unpacks to more than"),
        ("a.html", b"<div>" * 6000, "nested deeper"),
        ("a.csv", b"colour,size\nred,3\n", "its columns are"),
    ],
    ids=range(9),
)
def test_a_bad_file_is_refused_with_its_cause(name, content, cause, monkeypatch):
    monkeypatch.setattr(formats, "MAX_PAGES", 3)
    with pytest.raises(BadPayload, match=cause):
        parse_file(content, name)


def test_a_bad_row_is_set_aside_and_the_rest_are_read():
    parsed = parse_file(b"Title,Author,ISBN\nSalt,Quill, Ada,\n,Ada Quill,123\nSalt,Ada Quill,\n,,,,x\n", "c.csv")
    assert "Salt" in [record.fields.get("title") for record in parsed.records]
    assert [row.position for row in parsed.rejected] == [2, 4]


def test_copies_in_any_format_are_one_work():
    files = {"a.txt": BOOK, "b.pdf": pdf(BODY), "c.epub": epub(BODY, ADA), "d.csv": "title,author\nSalt Road,A. Quill"}
    library = resolved(files)
    assert clusters(library, WORK, "file") == [["", "a.txt", "b.pdf", "c.epub"]]
    assert clusters(library, PERSON, "name") == [["Ada Quill"]]


@pytest.mark.parametrize(
    ("other", "doubt"),
    [
        (f"The Salt Road\nby Tobias Varga\n\n{prose(2)}", None),
        (f"The Salt Road\nby Tobias Varga\n\n{BODY}", "the authors differ"),
        (f"{BODY}\n{prose(2, 15)}", "the texts differ"),
        (f"The Tin Road\nby Ada Quill\n\n{BODY}", "the titles differ"),
        (f"The Salt Road\n\n{prose(2)}", "only the title agrees"),
    ],
    ids=range(5),
)
def test_look_alikes_stay_apart_with_the_reason(other, doubt):
    works = resolved({"a.txt": BOOK, "b.txt": other}).groupings[WORK]
    assert len(works.clusters) == 2
    assert [declined.reason for declined in works.declined] == [doubt] * bool(doubt)


@pytest.mark.parametrize(("title", "works"), [("The Salt Road", 1), ("Weekly Bulletin", 2)])
def test_parts_of_a_book_are_one_work_and_issues_of_a_periodical_are_not(title, works):
    files = {f"{number}.txt": f"{title}\nby Ada Quill\n\n{BODY}\n{prose(number, 10)}" for number in (2, 3)}
    assert len(resolved(files).groupings[WORK].clusters) == works


def test_volumes_stay_apart_even_through_a_title_without_a_number():
    files = {f"{number}.txt": f"Title: Salt Road{number}\n\n{BODY}" for number in (" 1", "", " 2")}
    assert len(resolved(files).groupings[WORK].clusters) == 2
