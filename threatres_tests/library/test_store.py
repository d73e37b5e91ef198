"""The library in the store: adding, review, marking, mentions and the interfaces."""

import json
from datetime import UTC, datetime

import dagster as dg
import pytest

from threatres.collect.service.collect import collect
from threatres.collect.service.load import Loader
from threatres.collect.store.fetches import payloads_of
from threatres.library.model.entity_types import AUTHORSHIP, MENTIONS
from threatres.library.service.file_routing import files_by_source
from threatres.library.store.works import list_works, work_details
from threatres.model.decisions import Decider, Tier
from threatres.model.groups import LIBRARY
from threatres.model.markings import Tlp
from threatres.orchestration.graph import build_definitions
from threatres.resolution.service.audit import audit_lineage
from threatres.resolution.service.resolve import resolve_group
from threatres.review.service import decide
from threatres.review.store import review_queue
from threatres.workspace import Workspace
from threatres_tests import builders
from threatres_tests.infrastructure.helpers import sight, take
from threatres_tests.library.files import epub, pdf, prose
from threatres_tests.threats.helpers import feed, stix
from threatres_tests.web.client import serving, text_of

BODY = prose()
BOOK = f"The Salt Road\nby Ada Quill\n\n{BODY}"
ANALYST = Decider("analyst")
AUTHOR = {"type": {"key": "/type/author"}, "key": "/authors/OL1A", "name": "Ada Quill", "birth_date": "3 May 1901"}
EDITION = {
    **{"type": {"key": "/type/edition"}, "key": "/books/OL2M", "title": "The Salt Road", "publish_date": "1950"},
    **{"isbn_10": ["0306406152"], "authors": [{"key": "/authors/OL1A"}]},
}


def write(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.fixture
def add(workspace, db, tmp_path):
    """Add files and resolve, without a Dagster run. Returns the works, once the audit has passed."""

    def run(files=None):
        for source, paths in files_by_source([write(tmp_path / "in", files)]).items() if files else ():
            loader = Loader(workspace, db, workspace.registry.get(source), lambda _: None)
            loader.import_files(paths)
            assert not loader.loaded.errors
        resolve_group(workspace, LIBRARY)
        resolve_group(workspace, MENTIONS)
        assert audit_lineage(workspace).broken == []
        return list_works(db).works

    return run


def test_one_bad_file_stops_no_other(workspace, cli, tmp_path):
    folder = write(
        tmp_path / "in", {"a.pdf": b"%PDF-1.4 cut", "b.txt": f"{BOOK}\nWe left for Romania.", ".hidden": "x"}
    )
    with (folder / "c.txt").open("wb") as huge:
        huge.truncate(65 * 2**20)
    added = cli("library", "add", folder)
    assert added.code == 1
    assert "a.pdf: not a readable PDF" in added.err and "c.txt: larger than the limit of 64 MB" in added.err
    (work,) = cli("library", "list", "--json").json
    assert (work["title"], work["authors"], work["tlp"]) == ("The Salt Road", ["Ada Quill"], "amber")
    assert "Romania ×1" in cli("library", "show", work["id"]).out
    assert cli("library", "list", "tin", "--json").json == []


def test_a_work_shows_the_facts_of_whichever_file_has_them_and_keeps_its_id(add):
    (before,) = add({"a.pdf": pdf(BODY)})
    (work,) = add({"b.epub": epub(BODY, "<dc:identifier>0306406152</dc:identifier>"), "c.txt": BOOK})
    assert (before.title, before.authors) == ("Untitled document", [])
    assert (work.id, work.title, work.authors) == (before.id, "The Salt Road", ["Ada Quill"])
    assert (work.pages, work.isbn, len(work.files)) == (1, ["9780306406157"], 3)


def test_a_replay_reads_the_same_file_names(add, workspace, db):
    before = add({"Ada Quill/Winter Harbour.txt": BODY})
    loader = Loader(workspace, db, workspace.registry.get(LIBRARY), lambda _: None)
    loader.replay(payloads_of(db, LIBRARY))
    assert (loader.loaded.records, loader.loaded.added) == (3, 0)
    assert add() == before


@pytest.mark.parametrize("same", [True, False])
def test_a_proposed_author_waits_for_review(add, db, same):
    (work,) = add({"Ada Quill/a.txt": BODY})
    (item,) = review_queue.queue(db)
    assert (work.authors, item.entity_type, item.right.title) == ([], AUTHORSHIP, "Ada Quill")
    assert item.right.type != "person"
    action = decide.answer(db, item.id, same, ANALYST)
    assert add()[0].authors == ["Ada Quill"] * same
    assert review_queue.queue(db) == []
    decide.undo(db, action.id, ANALYST)
    assert add()[0].authors == []
    assert len(review_queue.queue(db)) == 1


def test_open_library_enriches_and_never_establishes_authorship(add, db):
    other = EDITION | {"key": "/books/OL3M", "title": "Tin", "isbn_10": []}
    files = {
        "a.txt": f"ISBN 0-306-40615-2\n{BODY}",
        "author.json": AUTHOR,
        "edition.json": EDITION,
        "other.json": other,
    }
    (work,) = add(files)
    assert (work.title, work.year, work.authors) == ("The Salt Road", 1950, [])
    (item,) = review_queue.queue(db)
    assert "Open Library" in item.reason
    decide.answer(db, item.id, True, ANALYST)
    assert add()[0].authors == ["Ada Quill"]


def test_authorities_confirm_a_name(add, db):
    statements = {"P31": [{"value": {"content": "Q5"}}], "P648": [{"value": {"content": "OL1A"}}]}
    item = {"type": "item", "id": "Q7", "labels": {"mul": "Ada M. Quill"}, "statements": statements}
    (work,) = add({"a.txt": BOOK.replace("Ada", "A."), "author.json": AUTHOR, "item.json": item})
    golden = db.execute("select golden from entities where id = %s", [work.credits[0].id]).fetchone()[0]
    assert (golden["born"], golden["wikidata_id"], work.authors) == (1901, "Q7", ["Ada M. Quill"])


def test_open_library_is_asked_only_for_the_listed_ids(add, configure, loopback):
    add({"a.txt": BOOK})
    loopback.route("/authors/OL1A.json", AUTHOR)
    mirrored = configure(f'[library]\nopenlibrary = ["OL1A"]\n[sources.openlibrary]\nmirror = "{loopback.url}"')
    today = datetime.now(UTC).date()
    loaded = collect(mirrored, mirrored.registry.get("openlibrary"), today, today, lambda _: None)
    assert (loaded.records, loaded.errors, loopback.paths()) == (1, [], ["/authors/OL1A.json"])


def test_namesakes_can_be_separated_and_a_wrong_author_junked(add, db):
    works = add({"c.csv": "title,author\nSalt,Ada Quill\nTin,Ada Quill\n"})
    (person,) = {work.credits[0].id for work in works}
    decide.unmerge(db, [person], ANALYST)
    salt, tin = (work.credits[0].id for work in add())
    assert salt != tin
    decide.junk(db, tin, ANALYST)
    assert [work.authors for work in add()] == [["Ada Quill"], []]


def test_a_title_from_a_model_is_accepted_only_if_its_words_are_in_the_text(add, db):
    (work,) = add({"a.txt": BODY})
    model = Decider("model", tier=Tier.LOCAL_MODEL)
    decide.alias(db, work.id, "Summer Harbour", model)
    assert add()[0].title == "Untitled document"
    decide.alias(db, work.id, "Winter Harbour", model)
    assert add()[0].title == "Winter Harbour"
    decide.alias(db, work.id, "My Own Name", ANALYST)
    assert add()[0].title == "My Own Name"


def mentioned(db, work):
    return {(entity.type, entity.title) for entity in work_details(db, work.id).mentioned}


def test_mentions_follow_what_arrives_later(add, workspace, db):
    text = f"{BOOK}\nThe ransomware hit Norvale Freight through a supply chain. Then Nikola Tesla spoke."
    (work,) = add({"a.txt": text})
    assert mentioned(db, work) == set()
    builders.load(workspace, "leaks", [builders.claim("Norvale Freight Ltd")])
    builders.resolve(workspace)
    add({"terms.csv": "term,type\nSupply chain,\nNikola Tesla,person\nphishing,\n"})
    expected = {("victim", "Norvale Freight Ltd"), ("concept", "Supply chain"), ("person", "Nikola Tesla")}
    assert mentioned(db, work) == expected


def test_an_address_links_only_if_it_was_sighted_and_never_from_a_bulk_list(add, workspace, db):
    sight(workspace, ["192.0.2.1"])
    take(workspace, "ipsum", "192.0.2.2\t5\n")
    resolve_group(workspace, "infrastructure")
    blocklist = "# Blocklist\n" + "\n".join(f"192.0.2.{host}" for host in range(9))
    works = add({"a.txt": "Beacons\nThe implant calls 192.0.2[.]1, 192.0.2.2 and 192.0.2.3.", "b.txt": blocklist})
    assert [mentioned(db, work) for work in works] == [{("address", "192.0.2.1")}, set()]


def test_without_documents_other_groups_cause_no_search(add, workspace):
    add({"c.csv": "title,author\nSalt,Ada Quill\n"})
    before = resolve_group(workspace, MENTIONS).inputs
    builders.load(workspace, "leaks", [builders.claim("Norvale Freight")])
    builders.resolve(workspace)
    assert resolve_group(workspace, MENTIONS).inputs == before


def test_pages_and_api_show_text_as_text_within_the_clearance(add, workspace):
    hostile = "<script>alert(1)</script> http://10.0.0.1/"
    files = {
        "clear.txt": f"TLP:CLEAR\nTitle: {hostile}\nAuthor: A. Quill\n{prose(2)}",
        "red.txt": f"TLP:RED\nTitle: Secret\nAuthor: Ada Quill\n{prose(3)}",
        "unmarked.txt": f"Title: Own\n{BODY}",
    }
    ids = {work.title: work.id for work in add(files)}
    with serving(workspace) as client:
        for path in ("/library", f"/library/{ids[hostile]}"):
            page = client.get(path).text
            assert "&lt;script&gt;" in page and "<script>alert" not in page and 'href="http' not in page
        for clearance, titles in (("red", set(ids)), ("amber", {hostile, "Own"}), ("clear", {hostile})):
            client.become("viewer", clearance)
            assert {work["title"] for work in client.get("/api/v1/library/works").json()["works"]} == titles
        assert client.get(f"/api/v1/library/works/{ids[hostile]}").json()["authors"] == ["A. Quill"]
        assert client.get(f"/library/{ids['Secret']}").status_code == 404
        provenance = client.get(f"/id/{ids[hostile]}")
        assert "clear.txt" in provenance.text and "Sketch" not in provenance.text
        assert [client.get(f"/id/{ids[title]}").status_code for title in ("Own", "Secret")] == [404, 404]


def test_the_real_books(add, shared):
    works = add({path.name: path.read_bytes() for path in (shared / "data/library/books").iterdir()})
    surnames = [(work.authors[0].split()[-1], len(work.files)) for work in works]
    assert surnames == [("Fischer", 1), ("Lightwood", 1), ("Strachey", 1), ("Bierce", 1), ("Stevenson", 2)]


def test_a_work_is_found_by_any_name_of_what_it_mentions_within_the_clearance(add, workspace, db):
    feed(workspace, "open", stix("Nightjar7", "Dusk Heron", "Group 77"), tlp=Tlp.CLEAR)
    feed(workspace, "paid", stix("Nightjar7", "Grey Moth"))
    report = f"TLP:CLEAR\nTitle: Spring\n{prose(2)}\nThe ransomware was Group 77's. Then Nikola Tesla spoke."
    add({"a.txt": report, "b.txt": BOOK, "terms.csv": "term,type\nNikola Tesla,person\nOrla Venn,person\n"})
    for text in ("dusk heron", "NIGHTJAR-7", "grey moth", "Tesla, Nikola"):
        assert [work.title for work in list_works(db, text).works] == ["Spring"]
    assert list_works(db, "dusk moth").total == list_works(db, "hero").total == 0
    with serving(workspace) as client:
        assert "Nightjar7 Threat actor · 1 work" in text_of(client.get("/library?text=dusk+heron"))
        assert "Orla Venn Person · no work here" in text_of(client.get("/library?text=venn"))
        [actor] = client.api("/entities")["results"]
        assert "Spring Mentioned" in text_of(client.get(f"/entities/{actor['id']}"))
        client.become("viewer", "clear")
        assert client.api("/library/works", text="grey moth")["total"] == 0
        assert "Nightjar7" not in text_of(client.get("/library?text=grey+moth"))


def test_an_admin_adds_files_on_the_page(workspace, db):
    book, broken = ("documents", ("../salt.txt", BOOK.encode())), ("documents", ("a.pdf", b"%PDF-1.4 cut"))
    with serving(workspace) as client:
        refused = client.submit("/library", [broken])
        assert refused.status_code == 400 and "a.pdf: not a readable PDF" in refused.text
        for _ in range(2):
            shown = text_of(client.submit("/library", [book, broken]))
            assert "Added 1 of 2." in shown and "1 work" in shown and "The Salt Road" in shown
        client.become("analyst")
        assert client.submit("/library", [book]).status_code == 403
    assert [work.files for work in list_works(db).works] == [["uploads/salt.txt"]]


def test_new_infrastructure_asks_for_mentions_again():
    definitions, instance = build_definitions(Workspace()), dg.DagsterInstance.ephemeral()
    idle = dg.evaluate_automation_conditions(definitions, instance)
    instance.report_runless_asset_event(dg.AssetMaterialization("infrastructure_entities"))
    woken = dg.evaluate_automation_conditions(definitions, instance, cursor=idle.cursor)
    assert [tick.get_num_requested(dg.AssetKey("library_mentions")) for tick in (idle, woken)] == [0, 1]


def test_the_health_of_the_library_tells_nothing_of_a_file_above_the_clearance(add, workspace):
    add({"secret.csv": "TLP:RED\n\ntitle,author,isbn\nSalt,Ada Quill,\n,Hidden One,1\n,Hidden Two,2\n"})
    paths = ("/sources", "/sources/library", "/api/v1/sources", "/api/v1/sources/library/quarantine")
    with serving(workspace) as client:
        for clearance, told in (("red", True), ("amber", False)):
            client.become("viewer", clearance)
            pages = " ".join(client.get(path).text for path in paths)
            assert ["secret.csv" in pages, "Hidden One" in pages] == [told, told]
