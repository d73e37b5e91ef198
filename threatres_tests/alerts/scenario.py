"""A watchlist over a small store, and short ways to change the store and see what is raised."""

from datetime import UTC, datetime, timedelta
from itertools import islice, product

from threatres.alerts.service.alerts import raise_alerts
from threatres.alerts.service.dismissals import dismiss_match
from threatres.alerts.service.watchlists import import_watchlist
from threatres.alerts.store import alerts, watchlists
from threatres.alerts.store.audiences import ALERT_LOG
from threatres.incidents.service.normalize import normalize_observations
from threatres.model.access import owner_at
from threatres.model.decisions import Decision, Verdict
from threatres.model.groups import INCIDENTS
from threatres.model.markings import Tlp
from threatres.resolution.store import decisions
from threatres.store.clearance import reading_as
from threatres.store.database import value
from threatres_tests.builders import claim, load, resolve

SHEET = "name,domain\nNorvale Freight,norvale.io\nQuillon Press,\nTessaro Mills,\n"


class AlertScenario:
    """A watchlist that has had its first run, over sources that are all known."""

    def __init__(self, workspace, db):
        self.workspace, self.db = workspace, db
        for source, kind in (("index", "claim"), ("mirror", "claim"), ("registry", "notice")):
            load(workspace, source, [{"name": f"Bystander {source}", "reported": "2020-01-01"}], kind)
        self.watch(SHEET)
        assert self.run() == []

    def watch(self, sheet, **options):
        return import_watchlist(self.workspace, "suppliers", sheet.encode(), **options)

    def run(self):
        resolve(self.workspace)
        return self.alert()

    def alert(self):
        return [raised.message for raised in raise_alerts(self.workspace).messages if raised.channel == ALERT_LOG]

    def after(self, source, *rows, **terms):
        load(self.workspace, source, list(rows), "notice" if source == "registry" else "claim", **terms)
        return self.run()

    def decide(self, entity_type, verdict, *names):
        normalize_observations(self.workspace)
        records = [value(self.db, "select record_id from normalized where name = %s", [name]) for name in names]
        decisions.record(self.db, INCIDENTS, [Decision(entity_type, Verdict(verdict), *records, author="test")])
        return self.run()

    def dismiss(self, victim):
        [match] = [match for match in self.matches() if match.victim == victim]
        return dismiss_match(self.workspace, "suppliers", match.id, match.supplier)

    def matches(self, clearance=Tlp.RED):
        with reading_as(self.db, owner_at(clearance)):
            return watchlists.matches(self.db, "suppliers")

    def alerts(self, clearance):
        with reading_as(self.db, owner_at(clearance)):
            return alerts.alerts(self.db)


def changes(messages):
    return [(message.kind, message.data.get("change")) for message in messages]


NEW, FILED, VOID = ("incident", "new"), ("update", "filed"), ("correction", "void")
DIGEST = ("digest", None)


def filing(name, **fields):
    return {"name": name, "occurred": "2024-02-27", "reported": "2024-03-20", **fields}


def days_ago(days):
    return (datetime.now(UTC) - timedelta(days)).date().isoformat()


def others(count, reported, actor="nightjar"):
    """Claims on organisations that no test watches."""
    words = ("".join(letters) for letters in product("bdfgh", "aeiou", "klmpr", "aeiou"))
    return [claim(f"{word.title()}wick {word[::-1].title()}dale", reported, actor) for word in islice(words, count)]
