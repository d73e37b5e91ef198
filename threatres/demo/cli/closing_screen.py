"""The one screen that the demo ends on: its totals, a supplier hit, a vendor incident and what to open next."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import wrap

from threatres.alerts.service.incidents import LatestIncident, latest_supplier_incidents
from threatres.demo.scoring import PairAccuracy
from threatres.demo.service import WATCHLIST
from threatres.incidents.model.details import EventDetails
from threatres.incidents.pages.story import story
from threatres.incidents.store.details import show
from threatres.incidents.vendors.model.incidents import VendorIncident
from threatres.incidents.vendors.store.incidents import list_vendor_incidents
from threatres.incidents.vendors.wording import vendor_reach, vendor_title
from threatres.orchestration.runner import RunOutcome
from threatres.screening.rules.ties import Relation
from threatres.store.database import Database
from threatres.web.wording import plural

_WIDTH, _INDENT = 80, "  "
_MOST_SUPPLIER_INCIDENTS = 100
# `show` takes the start of an id.
_SHORT_ID = 8


def closing_screen(db: Database, outcome: RunOutcome, accuracy: PairAccuracy, home: Path) -> str:
    """A demo with very few records may have no supplier hit or no vendor incident to show."""
    hits = [
        found for found in latest_supplier_incidents(db, _MOST_SUPPLIER_INCIDENTS) if found.relation == Relation.OWN
    ]
    lines = list(_totals(outcome, accuracy))
    commands = {"serve": "the dashboard"}
    if hits and isinstance(details := show(db, hits[0].incident.id), EventDetails):
        lines += _section(f"A supplier was hit: {hits[0].supplier}", story(details))
        commands[f"show {details.id[:_SHORT_ID]}"] = "that hit, with its records"
    for vendor in list_vendor_incidents(db, limit=1).results:
        lines += _section(f"A vendor was breached: {vendor_title(vendor)}", _vendor_story(vendor, hits))
        commands[f"vendors show {shlex.quote(vendor.vendor)}"] = "whom that breach reached"
    commands |= {f"watchlist alerts {WATCHLIST}": "the alerts that were raised", "ui": "Dagster"}
    return "\n".join([*lines, "", *_next_steps(home, commands)])


def _totals(outcome: RunOutcome, accuracy: PairAccuracy) -> Iterator[str]:
    yield "The demo is ready. Every name in it is invented."
    if figures := outcome.assets.get("event_clusters"):
        records, incidents, organisations = (
            plural(figures[f"{name}_total"], noun)
            for name, noun in (("observations", "record"), ("events", "incident"), ("victims", "organisation"))
        )
        yield f"{records} became {incidents} at {organisations}."
    yield f"Against the known truth, precision is {accuracy.precision:.3f} and recall is {accuracy.recall:.3f}."


def _section(heading: str, text: str) -> list[str]:
    return ["", heading, *wrap(text, _WIDTH, initial_indent=_INDENT, subsequent_indent=_INDENT)]


def _vendor_story(vendor: VendorIncident, hits: Sequence[LatestIncident]) -> str:
    reached = dict.fromkeys(hit.supplier for hit in hits if vendor.vendor in hit.incident.vendors)
    return " ".join([vendor_reach(vendor), *(f"Your supplier {name} is among those named." for name in reached)])


def _next_steps(home: Path, purposes_by_command: dict[str, str]) -> Iterator[str]:
    is_module = Path(sys.argv[0]).name == "__main__.py"
    program = shlex.join([sys.executable, "-m", "threatres"] if is_module else sys.argv[:1])
    width = max(map(len, purposes_by_command))
    yield "What to open next:"
    yield f"{_INDENT}export THREATRES_HOME={shlex.quote(str(home))}"
    for command, purpose in purposes_by_command.items():
        yield f"{_INDENT}{program} {command:<{width}}  # {purpose}"
    yield ""
    yield f"For real data, unset THREATRES_HOME and run: {program} run"
