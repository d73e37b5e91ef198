"""The supplier report: its first page, its sheet, and sending it monthly."""

import csv

import pytest
from selectolax.lexbor import LexborHTMLParser

from threatres.alerts.pages.report_file import report_html
from threatres.alerts.service.report import has_due_reports, queue_monthly_reports, supplier_report
from threatres.alerts.service.watchlists import edit_watchlist
from threatres.channels import formats
from threatres.channels.service.channels import find_channel
from threatres.channels.store import outbox
from threatres.model.markings import Tlp
from threatres_tests.alerts.scenario import days_ago, filing
from threatres_tests.builders import claim, load

SHEET = "Supplier,Owner\nNorvale Freight,<b>Ada</b>\nQuillon Press,=Ben\nTessaro Mills,\nOrlop Marine,\nAB,\n"
MAIL = '[channels.board]\ntype = "email"\nhost = "localhost"\nsender = "a@example.org"\nto = ["b@example.org"]\n'


@pytest.fixture
def hit(scenario):
    """Two suppliers that were hit through one vendor, and one that is newly claimed."""
    through = {"vendor": "Brindle Payroll", "occurred": days_ago(300), "reported": days_ago(280)}
    large = filing("Quillon Press", **through, affected=2_500_000, data_types=["passport"])
    load(scenario.workspace, "registry", [filing("Norvale Freight", **through, affected=40), large], "notice")
    load(scenario.workspace, "index", [claim("Quillon Press", "2019-01-01")])
    scenario.watch("Harbin Tools\n")
    scenario.watch(SHEET.replace("Norvale Freight", "Norvale Freight Ltd"))
    scenario.after("index", claim("Tessaro Mills", days_ago(2), "shrike"))
    return scenario


def sections(html):
    return [" ".join(section.text(separator=" ").split()) for section in LexborHTMLParser(html).css("section")]


def test_the_first_page_answers_a_board_and_the_file_needs_nothing_else(hit, cli, tmp_path):
    figures = cli("report", "suppliers", "-o", tmp_path / "report.html", "--since", days_ago(30), "--json").json
    assert [figures[name] for name in ("suppliers", "hit", "unchecked", "clear")] == [5, 3, 1, 1]
    html = (tmp_path / "report.html").read_text()
    board, *rest = sections(html)
    new, _, serious = board.partition("New since")[2].partition("The most serious incidents")
    assert "Tessaro Mills Ransomware attack claimed by Shrike" in new and "Unconfirmed claim" in new
    assert serious.index("2.5 million people") < serious.index("Shrike") < serious.index("40 people")
    assert "Brindle Payroll : 2 suppliers" in board and "1 supplier could not be. AB" in board
    assert serious.index("40 people") < serious.index("2019")
    assert "Orlop Marine" in " ".join(rest) and "<b>Ada</b>" in " ".join(rest)
    assert not LexborHTMLParser(html).css("script, link, img, [src], a:not([href^='#'])")


def test_the_sheet_has_a_row_for_each_supplier_and_incident(hit, cli, client, tmp_path):
    cli("report", "suppliers", "-o", tmp_path / "report.csv")
    rows = list(csv.DictReader((tmp_path / "report.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["supplier"], row["Owner"], row["status"], row["vendors"]) for row in rows] == [
        ("Quillon Press", "'=Ben", "hit", "Brindle Payroll"),
        ("Quillon Press", "'=Ben", "hit", ""),
        ("Tessaro Mills", "", "hit", ""),
        ("Norvale Freight Ltd", "<b>Ada</b>", "hit", "Brindle Payroll"),
        ("AB", "", "unchecked", ""),
        ("Orlop Marine", "", "clear", ""),
    ]
    assert client.get("/api/v1/watchlists/suppliers/report?format=xlsx").content.startswith(b"PK")
    assert "print the .html file" in cli("report", "suppliers", "-o", tmp_path / "report.pdf").err
    assert "is in the future" in client.get("/watchlists/suppliers/report/file?since=2999-01-01").text


def test_an_export_of_a_watchlist_names_its_suppliers_unless_it_is_for_sharing(hit, client):
    here = "/api/v1/export?watchlist=suppliers&q=norvale&format="
    [row] = csv.DictReader(client.get(f"{here}csv").text.splitlines())
    assert (row["supplier"], row["supplier_relation"]) == ("Norvale Freight Ltd", "own")
    assert client.get(f"{here}json").json()["events"][0]["supplier"] == ["Norvale Freight Ltd"]
    assert "supplier" not in client.get(f"{here}json&shareable=true").json()["events"][0]


def test_a_record_that_is_held_or_first_seen_late_is_new(scenario, holding):
    holding(True)
    scenario.after("index", claim("Quillon Press", "2021-01-01"))
    report = supplier_report(scenario.workspace, "suppliers")
    assert [shared.found.incident.victim for shared in report.summary.new] == ["Quillon Press"]
    assert (report.summary.newly_hit, report.summary.recently_hit, report.is_held) == (1, 0, True)


def test_each_channel_gets_one_report_a_month_at_its_own_clearance(hit, db, channels, configure):
    workspace = channels(soc=("webhook", 'clearance = "amber"'))
    workspace = configure(workspace.settings.file.read_text() + MAIL)
    hit.after("partner", claim("Orlop Marine", days_ago(1)), tlp=Tlp.AMBER)
    edit_watchlist(workspace, "suppliers", report_channels=["soc", "board"])
    assert queue_monthly_reports(workspace, report_html) == [] and not has_due_reports(workspace)
    chat, mail = (outbox.first_waiting(db, name).message for name in ("soc", "board"))
    assert (chat.tlp, chat.data["hit"], mail.tlp, mail.data["hit"]) == (Tlp.AMBER, 4, Tlp.CLEAR, 3)
    assert "Orlop Marine (its own): Ransomware attack" in str(chat.lines) and chat.attachment is None
    [attachment] = formats.email(mail, find_channel(workspace.settings, "board"), "1").iter_attachments()
    assert "3 of 5 suppliers" in attachment.get_content() and "partner" not in attachment.get_content()

    db.execute("update outbox set queued_at = now() - interval '100 days', dedup_key = dedup_key || ' earlier'")
    queue_monthly_reports(workspace, report_html)
    latest = db.execute("select data ->> 'since' from outbox order by id desc limit 1").fetchone()
    assert latest == (days_ago(100),)
