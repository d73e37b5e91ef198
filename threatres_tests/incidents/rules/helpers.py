"""Invented reports, resolved without a store."""

from datetime import date, timedelta

from threatres.incidents.rules.actor_aliases import NO_FEEDS
from threatres.incidents.rules.resolve import resolve_reports
from threatres.incidents.summaries.corpus import summarise_events
from threatres.model.markings import Tlp
from threatres.model.records import Report
from threatres.model.rules import Rules
from threatres.model.sources import StoredSource


def day(offset, time=""):
    return f"{date(2024, 3, 4) + timedelta(offset)}{time and 'T'}{time}"


def claim(name="Norvale Freight", on=0, actor="nightjar", source=None, time="", **fields):
    return {"kind": "claim", "name": name, "actor": actor, "source": source, "reported": day(on, time)} | fields


def notice(name="Norvale Freight", on=0, breach=None, source=None, **fields):
    occurred = "" if breach is None else day(breach)
    return {"kind": "notice", "name": name, "source": source, "reported": day(on), "occurred": occurred} | fields


def press(name="Norvale Freight", breach=0, source=None, **fields):
    return {"kind": "press", "name": name, "source": source, "occurred": day(breach)} | fields


def listing(name="Norvale Freight", source=None, **fields):
    return {"kind": "directory", "name": name, "source": source} | fields


def reports(rows):
    """A row's id is its position, and it has a source of its own unless it names one."""
    return [Report(id=f"{at:06}", **row | {"source": row["source"] or f"source{at}"}) for at, row in enumerate(rows)]


def stored_source(name, reliability="C", copies=()):
    return StoredSource(name, name, "claim", "incidents", "", "", reliability, True, Tlp.CLEAR, list(copies))


class Resolved:
    """Clusters and links, by the position of each row as it was given."""

    def __init__(self, *rows, rules=None, decisions=(), copies=None, feeds=NO_FEEDS):
        self.resolution = resolution = resolve_reports(reports(rows), rules or Rules(), decisions, feeds=feeds)
        given = [int(report.id) for report in resolution.reports]
        self.victims, self.events = (
            sorted(sorted(given[node] for node in members) for members in grouping.clusters)
            for grouping in (resolution.victims, resolution.events)
        )
        self.victim_rules, self.event_rules = (
            {edge.rule for edge in grouping.placed_by.values()} for grouping in (resolution.victims, resolution.events)
        )
        self.victim_reasons = [near.reason for near in resolution.victims.declined]
        self.event_reasons = [near.reason for near in resolution.events.declined]
        self.links = [edge.rule for _, edge in resolution.related]
        self.skipped = {given[node]: reason for node, reason in resolution.skipped.items()}
        self._given, self._copies = given, copies

    def summary(self, row):
        events = self.resolution.events.clusters
        victim_of = {node: str(members[0]) for members in self.resolution.victims.clusters for node in members}
        event_of = {node: str(members[0]) for members in events for node in members}
        sources = {name: stored_source(name, copies=origins) for name, origins in (self._copies or {}).items()}
        summaries = summarise_events(self.resolution, event_of, victim_of, sources)
        return next(summary for summary in summaries if summary.id == event_of[self._given.index(row)])


def one_victim(*rows):
    return len(Resolved(*rows).victims) == 1


def one_event(*rows):
    return len(Resolved(*rows).events) == 1


def invented_names(count):
    syllables = ["bar", "cor", "dul", "fen", "gim", "hov", "jas", "kel", "lum", "mor", "nix", "pel", "quo", "rud"]
    return [f"{a}{b}{a} {b}{a}x Works".title() for a in syllables for b in syllables][:count]
