"""Builds a small store and its backup with the released code. Every name in it is invented."""

import gzip
import json
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

SETTINGS = """
[collect]
offline = true

[sources.partner]
kind = "claim"
columns = { source_id = "id", name = "victim", actor = "group", reported = "date", country = "country" }

[channels.siem]
type = "webhook"
url_env = "SIEM_URL"
secret_env = "SIEM_SECRET"
clearance = "amber"

[alerts]
seconds_between_messages = 0
"""
PASSWORD = "a long invented password"
REDACTED_TEXT = "Perpetua Wrenfield"

# Watched, and alerted on by the release: in the history digest, from the own AMBER source, and as a new incident.
OLD_HIT, AMBER_HIT, RECENT_HIT = "Norvale Freight", "Ostrelin Ceramics", "Halvorwick Plastics"
# Watched, with its one match dismissed.
DISMISSED = "Quillmere Dental"
# Watched, with no record until after the upgrade.
NOT_YET_HIT = "Pindlewharf Textiles"
# No rule would join these two, or part the two claims on UNMERGED.
MERGED = ("Brantiford Tooling", "Yarzomont Engineering")
UNMERGED = "Kelmarston Roofing"
# A name that no record has until after the upgrade, pinned to the victim ALIASED.
ALIAS, ALIASED = "Zelvadex Couriers", "Thorlipeham Aviation"
# The own source first gives this victim's country as DE, and then as AT.
REVISED = "Wenosa Packaging"
# Its record's description holds REDACTED_TEXT.
REDACTED = "Galvenix Hospice"
# The release drops the types of data that its record lists. It is watched, and alerted on in the history digest.
DUMPED = "Fenwarrow Games"
ALERTED = (OLD_HIT, AMBER_HIT, RECENT_HIT, DUMPED)
# Watched, each with one record that resolution sets aside. The release told nobody of them, and an upgrade does.
SET_ASIDE = ("Corvandel Mailing", "Istrovane Lists")
ACTOR, ACTOR_ALIAS = "Grey Moth", "Dusk Lantern"
ADDRESS, WORK = "192.0.2.7", "Notes on Grey Moth"


class Webhook(HTTPServer):
    """A loopback server that accepts every message, and keeps it in `messages`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.messages.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.messages = []
        self.variables = {"SIEM_URL": f"http://127.0.0.1:{self.server_port}/", "SIEM_SECRET": "invented"}

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def days_ago(days):
    return f"{datetime.now(UTC) - timedelta(days=days):%Y-%m-%d} 09:30:00"


def claims(*posts):
    """A ransomwatch file. Each post is a victim, a group and a time."""
    return json.dumps([{"post_title": name, "group_name": group, "discovered": time} for name, group, time in posts])


def press_report():
    """A Cyberwatch file with the text to redact. Its dates are fixed, so importing it again gives the same record."""
    report = {"victim": REDACTED, "domain": "galvenixhospice.com", "country": "USA", "title": "Invented", "url": ""}
    summary = f"The file of the patient {REDACTED_TEXT} was taken."
    return json.dumps([report | {"date": "2024-05-02", "added": "2024-05-04", "summary": summary}])


def import_files(threatres, folder, files):
    """Write files, given by their paths as SOURCE/NAME, and import them in one run."""
    for path, text in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
    threatres.json("import", folder)


def _partner_rows(*rows):
    return "\n".join(["id,victim,group,date,country", *rows, ""])


def _first_files():
    actor = {"value": ACTOR, "uuid": "5b1c7e52-4c1d-4f0e-9a53-0d6f3c2b7a11", "meta": {"synonyms": [ACTOR_ALIAS]}}
    dump = {
        "Name": "F",
        "Title": DUMPED,
        "Domain": "fenwarrow.com",
        "BreachDate": "2023-02-03",
        "AddedDate": "2023-04-05",
    }
    spam = [dump | {"Name": name, "Title": name, "Domain": "", "IsSpamList": True} for name in SET_ASIDE]
    return {
        "ransomwatch/posts.json": claims(
            (OLD_HIT, "nightjar", "2024-03-01 10:00:00"),
            (DISMISSED, "coldfinch", "2024-01-15 08:00:00"),
            (MERGED[0], "rustmoth", "2023-06-10 12:00:00"),
            (MERGED[1], "dunowl", "2024-08-20 12:00:00"),
            (UNMERGED, "saltwasp", "2024-04-03 07:00:00"),
            (ALIASED, "mudlark", "2023-11-05 16:00:00"),
        ),
        "ransomfeed/posts.json": json.dumps(
            [
                {"victim": f"{OLD_HIT} Ltd", "gang": "nightjar", "date": "2024-03-02 11:00:00", "country": "GB"},
                {"victim": UNMERGED, "gang": "saltwasp", "date": "2024-04-04 09:00:00", "country": "US"},
            ]
        ),
        "cyberwatch/reports.json": press_report(),
        "hibp/breaches.json": json.dumps(
            [dump | {"PwnCount": 3 * 10**9, "DataClasses": ["Names", "Passwords"]}, *spam]
        ),
        "partner/first.csv": _partner_rows(
            f"1,{AMBER_HIT},inkadder,2024-02-10,IT", f"2,{REVISED},ashgecko,2024-06-12,DE"
        ),
        "misp_galaxy/actors.json": json.dumps({"type": "threat-actor", "name": "Threat Actor", "values": [actor]}),
        "microsoft_actors/mapping.json": json.dumps(
            [{"Threat actor name": ACTOR, "Origin/Threat": "Financially motivated", "Other names": ACTOR_ALIAS}]
        ),
        "rir/delegated.txt": "2|afrinic|20240105|1|00000000|20240105|00000\n"
        "afrinic|ZA|ipv4|192.0.2.0|256|20200101|allocated|F3600001\n",
        "library/notes.md": f"# {WORK}\n\nBy Ada Larkfield\n\nThe group {ACTOR} was seen at {ADDRESS} in March.\n",
    }


def record_ids(threatres, name):
    """The records that state exactly this name, oldest first."""
    query = """select record_id::text from current_observations
        where fields ->> 'name' = %s order by fields ->> 'reported'"""
    return [record_id for (record_id,) in threatres.sql(query, name)]


def victim_ids(threatres, *names):
    """The victims of the records that state exactly these names."""
    query = """select distinct entity_id::text from members join current_observations using (record_id)
        where entity_type = 'victim' and fields ->> 'name' = any(%s)"""
    return {victim_id for (victim_id,) in threatres.sql(query, list(names))}


def places_with_redacted_text(threatres):
    """The tables, in any schema, and the archived payloads that hold the text."""
    tables = "select format('%I.%I', schemaname, relname) from pg_stat_user_tables"
    searches = [
        f"select '{table}' from {table} t where t::text ilike '%{REDACTED_TEXT}%'" for (table,) in threatres.sql(tables)
    ]
    payloads = list((threatres.home / "archive").rglob("*.gz"))
    assert payloads
    return [table for (table,) in threatres.sql(" union ".join(searches))] + [
        path.name for path in payloads if REDACTED_TEXT.encode() in gzip.decompress(path.read_bytes())
    ]


# Rows that every later version must keep, by their released columns. It may add rows and columns.
_KEPT_ROWS = {
    "observations": "select seq, record_id, source, type, payload, fields from observations",
    "current records": "select record_id, fields ->> 'name' from current_observations",
    "ids": "select record_id, entity_type, entity_id from members",
    "retired ids": "select id, redirect from retired_ids",
    "decisions": """select action, entity_type, verdict, left_record, right_record, value, tier, author, reason,
        extract(epoch from decided_at) from decisions_in_force where tier <> 'automatic'""",
    "redactions": "select record_id, fields, author, reason from redactions",
    "suppliers": "select watchlist, names from suppliers",
    "alerts": "select id, watchlist, kind from alerts",
    "sent messages": "select channel, delivery_id from outbox where state = 'sent'",
    "accounts": "select name, role, clearance, groups from accounts",
}


def kept_rows(threatres):
    """Each kind of row that must be kept, with its rows as JSON text."""
    return {
        kind: [json.dumps(row, default=str, sort_keys=True) for row in threatres.sql(query)]
        for kind, query in _KEPT_ROWS.items()
    }


def build(threatres, webhook, folder):
    """Fill the store, and write `backup.zip` in `folder`. Returns what the tests need to know of it, as JSON data."""
    threatres.write_settings(SETTINGS)
    import_files(threatres, folder / "first", _first_files())
    threatres.json("resolve")

    (folder / "suppliers.csv").write_text("\n".join(["Supplier", *ALERTED, *SET_ASIDE, DISMISSED, NOT_YET_HIT, ""]))
    threatres.json("watchlist", "import", "suppliers", folder / "suppliers.csv", "--channel", "siem")
    threatres.json("watchlist", "dismiss", "suppliers", *victim_ids(threatres, DISMISSED), "--reason", "a namesake")
    threatres.json("alert")

    signed = ("--author", "ada", "--reason", "checked by telephone")
    ids_before_merge = sorted(victim_ids(threatres, *MERGED))
    threatres.json("merge", *ids_before_merge, *signed)
    threatres.json("unmerge", *record_ids(threatres, UNMERGED), "--type", "victim", *signed)
    threatres.json("decisions", "alias", *victim_ids(threatres, ALIASED), ALIAS, *signed)

    later_files = {
        "ransomwatch/posts.json": claims((RECENT_HIT, "emberpike", days_ago(3))),
        "partner/second.csv": _partner_rows(
            f"2,{REVISED},ashgecko,2024-06-12,AT",
            f"3,{OLD_HIT},nightjar,2024-03-03,GB",
            "4,Lanmiwell Foods,dunowl,2024-09-09,FR",
        ),
    }
    import_files(threatres, folder / "second", later_files)
    # The search must find the text in a table and a payload now, or its absence later would prove nothing.
    assert len(places_with_redacted_text(threatres)) >= 2
    # This command also resolves the new records.
    threatres.json("db", "redact", *record_ids(threatres, REDACTED), "--field", "description", *signed)
    threatres.json("alert")
    assert [message["type"] for message in webhook.messages] == ["digest", "incident"]
    assert all(name in json.dumps(webhook.messages) for name in ALERTED)

    tokens = {}
    for name, role, clearance in (("ada", "admin", "red"), ("guest", "viewer", "green")):
        threatres.run("account", "add", name, "--role", role, "--clearance", clearance, stdin=f"{PASSWORD}\n")
        tokens[name] = threatres.json("token", "create", name)["token"]

    threatres.json("db", "backup", folder / "backup.zip")
    rows = kept_rows(threatres)
    assert all(rows.values())
    return {"rows": rows, "tokens": tokens, "ids_before_merge": ids_before_merge}
