"""Loopback stand-ins for the live services, with invented records, and with the faults that their clients report."""

import gzip
import json
import re
from datetime import UTC, datetime, timedelta
from itertools import count
from urllib.parse import parse_qsl

from threatres.collect.rules.periods import months
from threatres.sources.registry import built_in
from threatres_tests.incidents.catalogues.replies import GRID
from threatres_tests.loopback import Reply
from threatres_tests.tables.files import as_csv, as_html, as_pdf, as_tar

TODAY = datetime.now(UTC).date()
DAY = f"{TODAY.month}/{TODAY.day}/{TODAY.year}"
FORBIDDEN = Reply(b"<html><title>403 Forbidden</title></html>", 403)
UNPUBLISHED = "Jo Example, 555-0100"

HHS_HEADER = ["Name of Covered Entity", "State", "Individuals Affected", "Breach Submission Date", "Web Description"]
HHS_OPEN = [["Norvale Health", "OR", "501", DAY, ""]]
HHS_ARCHIVE = [["Quillon Clinic", "TX", "900", "01/13/2020", "A laptop was stolen."]]
TEXAS_REPORT = {
    "Id": "a49000000000001AAA",
    "Name": "BR-0000001",
    "Business_Name__c": "Tarnwick Oil &amp; Gas",
    "Published_at_AG_website_Date__c": int(datetime(*TODAY.timetuple()[:3], tzinfo=UTC).timestamp()) * 1000,
    "Number_of_Texans_affected_by_the_breach__c": 566,
    "Types_of_Personal_Information_Involved__c": "Government-issued ID number (e.g. passport, ID);Medical Information",
    "Submitter__c": UNPUBLISHED,
}
INDIANA_HEADER = ["Row No.", "Matter: Name", "Notific Sent", "Breach Occ", "IN Affected", "Total Affected"]
INDIANA_FILES = "/attorneygeneral/consumer-protection-division/id-theft-prevention/files"
MASSACHUSETTS_HEADER = [
    *("Breach\nNumber", "Date Reported\nTo OCA", "Reporting Organization Name", "Reporting Organization Type"),
    *("MA Residents\nAffected", "SSN Breached", "Medical Records Breached", "Financial Account Breached"),
    *("Drivers Licenses Breached", "Credit/Debit Numbers\nBreached"),
]
VERMONT_HEADER = [
    *("Date Reported to AGO", "Reporting Organization Name\xa0", "Reporting Organization Type"),
    *("Number of VT Residents Affected", "Categories of Data Breached"),
]


class HhsPortal:
    """It needs its cookie, its newest view state and its own control ids. Anything else gets a page with status 200."""

    def __init__(self, prefix="", starts_at_front_page=False):
        self.path, self.starts_at_front_page = f"{prefix}/ocr/breach", starts_at_front_page
        self.numbers, self.sessions = count(30), {}

    def __call__(self, request):
        session = self.sessions.get(request.headers.get("Cookie"))
        if session is None:
            cookie, first = (
                f"JSESSIONID={next(self.numbers)}",
                "frontpage" if self.starts_at_front_page else "report_hip",
            )
            self.sessions[cookie] = {"tab": "0", "tabs": f"ocrForm:j_idt{next(self.numbers)}"}
            return Reply(b"", 302, {"Set-Cookie": f"{cookie}; Path=/", "Location": f"{self.path}/breach_{first}.jsf"})
        form, tabs = dict(parse_qsl(request.body.decode())), session["tabs"]
        if request.method == "GET":
            is_front = "frontpage" in request.path
            return self._page(
                session, self._link(session, "View HIPAA Breach Reports") if is_front else self._grids(session)
            )
        if (form.get("ocrForm"), form.get("javax.faces.ViewState")) == ("ocrForm", session["state"]):
            if (
                request.headers.get("Faces-Request") == "partial/ajax"
                and form.get(f"{tabs}_newTab") == f"{tabs}:archiveTab"
            ):
                session |= {"tab": "1", "state": f"state:{next(self.numbers)}"}
                updates = {"ocrForm:results": self._grids(session), "j_id1:javax.faces.ViewState:0": session["state"]}
                parts = "".join(f'<update id="{name}"><![CDATA[{text}]]></update>' for name, text in updates.items())
                return f"<?xml version='1.0'?><partial-response><changes>{parts}</changes></partial-response>".encode()
            if form.get(session["link"]) == session["link"] and "frontpage" in request.path:
                return Reply(b"", 302, {"Location": f"{self.path}/breach_report_hip.jsf"})
            if form.get(session["link"]) == session["link"] and form.get(f"{tabs}_activeIndex") == session["tab"]:
                header = [f"javax.faces.component.UIPanel@{next(self.numbers):x}", *HHS_HEADER[1:]]
                return as_csv([header, *(HHS_ARCHIVE if session["tab"] == "1" else HHS_OPEN)])
        return b"<html><title>An error occurred</title></html>"

    def _link(self, session, content):
        session["link"] = name = f"ocrForm:j_idt{next(self.numbers)}"
        script = f"mojarra.jsfcljs(document.getElementById('ocrForm'),{{'{name}':'{name}'}},'');return false"
        return f'<a href="#" onclick="{script}">{content}</a>'

    def _grids(self, session):
        """Only the second grid's link is the right one."""
        icon = '<img src="csv.png" title="Export as CSV">'
        headings = ("Name of Part 2 Program", HHS_HEADER[0])
        return "".join(f"<div>{self._link(session, icon)}<table><tr><th>{text}</table></div>" for text in headings)

    def _page(self, session, content):
        session["state"] = f"state:{next(self.numbers)}"
        hidden = {
            "ocrForm": "ocrForm",
            f"{session['tabs']}_activeIndex": "0",
            "javax.faces.ViewState": session["state"],
        }
        inputs = "".join(f'<input type="hidden" name="{name}" value="{text}">' for name, text in hidden.items())
        return f'<html><form id="ocrForm">{content}{inputs}</form></html>'.encode()


def serve_texas(loopback, reports, prefix=""):
    context = {"csrf": "c", "authorization": "a", "ns": "", "ver": 47.0}
    methods = [{"name": "other"}, {"name": "getDatareports", "len": 1, **context}]
    remoting = {"vf": {"vid": "v"}, "actions": {"DataSecurityReports": {"ms": methods}}}
    call = {"action": "DataSecurityReports", "method": "getDatareports", "data": [False], "type": "rpc", "tid": 1}

    def remote(request):
        is_right = json.loads(request.body) == [call | {"ctx": context | {"vid": "v"}}]
        is_right &= request.headers["X-Requested-With"] == "XMLHttpRequest" and "/apex/" in request.headers["Referer"]
        return [{"statusCode": 200, "result": reports} if is_right else {"statusCode": 402, "type": "exception"}]

    script = f"<html><script>add(new $VFRM.RemotingProviderImpl({json.dumps(remoting)}));</script></html>"
    loopback.route(f"{prefix}/datasecuritybreachreport/apex/", script.encode())
    loopback.route(f"{prefix}/datasecuritybreachreport/apexremote", remote)


def serve_indiana(loopback, reports, prefix=""):
    """`reports` gives each file's name, which ends in its year, and the names in it."""
    links = "".join(f'<a href="{INDIANA_FILES}/{file}.pdf">{file[-4:]}</a>' for file in reports)
    others = (
        f'<a href="{INDIANA_FILES}/form.pdf">Notice form, {TODAY.year}</a><a href="//elsewhere.invalid/a.pdf">2099</a>'
    )
    loopback.route(f"{prefix}/attorneygeneral/", f"<main>{links}{others}</main>".encode())
    for file, names in reports.items():
        day = DAY if file.endswith(str(TODAY.year)) else f"6/13/{file[-4:]}"
        rows = [[str(number), name, day, "3/19/2021", "34", "2515"] for number, name in enumerate(names, 1)]
        loopback.route(f"{prefix}{INDIANA_FILES}/{file}.pdf", as_pdf([INDIANA_HEADER, *rows]))


def serve_massachusetts(loopback, prefix=""):
    def report(request):
        day = min(TODAY, datetime(int(re.search(r"report-(\d+)", request.path)[1]), 12, 31).date())
        row = [f"{day.year}-\n1413", f"{day:%d-%b-%y}", "Belmora\nBank", "Banks", "4", "Yes", "No", "No", "No", "Yes"]
        return as_pdf([MASSACHUSETTS_HEADER, row], open_bottom=True)

    loopback.route(f"{prefix}/doc/data-breach-report-", report)


def serve_comparitech(loopback, counts, broken=(), prefix=""):
    """`counts` gives each month's number of attacks, and can be changed later."""
    folder = f"{prefix}/data/incidents/observations/"

    def answer(request):
        month = request.path.removeprefix(folder).removesuffix(".json")
        if month == "manifest":
            return {"data": {"periods": [{"period": name, "incident_count": size} for name, size in counts.items()]}}
        if month in broken or month not in counts:
            return Reply(status=500 if month in broken else 404)
        attack = {"occurred_month": month, "updated_at": f"{TODAY}T00:00:00Z"}
        names = (f"Firm {month} {number}" for number in range(counts[month]))
        return {"data": {"items": [attack | {"slug": name, "organization_name": name} for name in names]}}

    loopback.route(folder, answer)


def ransomfeed_claims(total):
    """Newest first, in Italian time."""
    times = (datetime.now(UTC) - timedelta(hours=number) for number in range(total))
    return [
        {"id": total - number, "victim": f"Firma {total - number}", "gang": "nightjar", "date": f"{time:%F %H}:10:11"}
        for number, time in enumerate(times)
    ]


def serve_ransomfeed(loopback, claims, prefix=""):
    loopback.route(f"{prefix}/offset/", lambda request: claims[: min(1000, int(request.path.rpartition("/")[2]))])
    loopback.route(f"{prefix}/stats", {"total": len(claims)})


def serve_everything(loopback):
    """Serve every source that is on by default. Returns settings that send all of them here, and waste no time."""
    posts = [{"post_title": "Norvale Freight", "group_name": "nightjar", "discovered": f"{TODAY} 00:10:11"}]
    group = {"type": "intrusion-set", "id": "intrusion-set--7a0e2c3e-1111-4111-8111-111111111111", "name": "Moth"}
    breach = {"Name": "N", "Title": "Norvale", "Domain": "norvale.example", "BreachDate": "2024-01-02"}
    incident = {"victim": {"victim_id": "Norvale"}, "timeline": {"incident": {"year": TODAY.year}}}
    university = {"name": "Tarnwick University", "domains": ["tarnwick.example"], "alpha_two_code": "US"}
    vermont = ["Halvira Mills", "Other", "7\xa0", "Social Security Numbers, Health Records"]
    whole_lists = {
        "ransomwatch": posts,
        "ransomlook": posts,
        "cyberwatch": [{"victim": "Norvale Freight", "date": str(TODAY), "domain": "norvale.example"}],
        "hibp": [breach | {"AddedDate": str(TODAY)}],
        "vcdb": [incident | {"incident_id": "a"}],
        "wa_ag": [{"id": "1", "name": "Norvale", "datesubmitted": str(TODAY)}],
        "de_ag": [{"company_name": "Norvale", "date_of_breach": "2021-05-06", "date_of_notice": str(TODAY)}],
        "ca_ag": as_csv(
            [["Organization Name", "Date(s) of Breach  (if known)", "Reported Date"], ["Norvale", "n/a", DAY]]
        ),
        "or_doj": GRID.replace("12/31/2021", DAY).encode(),
        "sc_dca": as_html([["Organization Name", "Date Reported", "Affected SC Residents"], ["Norvale", DAY, "2,234"]]),
        "vt_ag": as_html([VERMONT_HEADER, [f"{TODAY.month}-{TODAY.day}--{TODAY.year}", *vermont]]),
        "mt_doj": FORBIDDEN,
        "hhs_ocr": HhsPortal("/hhs_ocr"),
        "mitre_attack": {"type": "bundle", "objects": [group]},
        "misp_galaxy": {"type": "threat-actor", "values": [{"value": "Moth", "uuid": "1"}]},
        "microsoft_actors": [{"Threat actor name": "Moth", "Origin/Threat": "Nowhere", "Other names": "Owl"}],
        "sec_names": gzip.compress(b"name,start_date,end_date,cik\nNORVALE CORP,2020-01-28,,42\n"),
        "ror": [{"id": "https://ror.org/01", "names": [{"value": "Tarnwick Hospital", "types": ["ror_display"]}]}],
        "universities": [university],
        "dotgov": b"Domain name,Domain type,Organization name,Suborganization name,City,State\nt.gov,City,Tarn,,T,OR\n",
        "datenanfragen": as_tar({"data/companies/a.json": b'{"slug": "norvale", "name": "Norvale GmbH"}'}),
        "kev": {"vulnerabilities": [{"cveID": "CVE-2020-0001", "vendorProject": "Quillon", "product": "Transfer"}]},
    }
    for name, reply in whole_lists.items():
        loopback.route(f"/{name}/", reply)
    every_month = {f"{month:%Y-%m}": 1 for month in months(datetime(2018, 1, 1).date(), TODAY)}
    serve_comparitech(loopback, every_month, ("2023-07", "2024-10"), "/comparitech")
    serve_ransomfeed(loopback, ransomfeed_claims(1100), "/ransomfeed")
    serve_texas(loopback, [TEXAS_REPORT], "/tx_ag")
    serve_indiana(loopback, {f"Report-{year}": ["Ulmora Inc"] for year in (TODAY.year - 1, TODAY.year)}, "/in_ag")
    serve_massachusetts(loopback, "/ma_ocabr")
    # Without an e-mail address the SEC is not asked, unless it has a mirror.
    live = [name for name, source in built_in().items() if source.endpoint and not source.endpoint.needs_contact]
    tables = (f'[sources.{name}]\nmirror = "{loopback.url}/{name}"\nseconds_between_requests = 0\n' for name in live)
    return "[collect]\nbackoff_seconds = 0\n" + "".join(tables)
