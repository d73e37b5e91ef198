"""Merging and unmerging by hand, the review queue, and the decisions on file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, print_table, print_values, printable, report
from threatres.model.access import owner_at
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.organisations.model.ties import Relation
from threatres.review.cli.deciding import Author, Reason, decide_and_report, decider, fail_if_held

if TYPE_CHECKING:
    from threatres.review.model import QuestionDetails
    from threatres.review.service.decide import Action
    from threatres.store.database import Database

app = typer.Typer()
decisions = typer.Typer(help="List, undo, export and import decisions; judge aliases and junk.", no_args_is_help=True)
app.add_typer(decisions, name="decisions")

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Of entities or records.")]
Type = Annotated[str | None, typer.Option("--type", help="`victim` makes a report's id stand for its victim.")]
Victim = Annotated[str, typer.Argument(metavar="ID", help="Of a victim, or of one of its records.")]
Other = Annotated[str, typer.Argument(metavar="OTHER", help="Another victim's id, or a name or a domain.")]
TieDate = Annotated[str, typer.Option(metavar="DATE", help="A year, a month as YYYY-MM, or a day.")]
_RELATIONS = ", ".join(Relation)
Limit = Annotated[int, typer.Option(min=1, max=1_000_000)]


@app.command()
def merge(ids: Ids, type: Type = None, reason: Reason = "", author: Author = None, as_json: AsJson = False) -> None:
    """Make entities of one type one."""
    from threatres.review.service import decide

    decide_and_report(lambda db: decide.merge(db, ids, decider(author, reason), type), as_json)


@app.command()
def unmerge(ids: Ids, type: Type = None, reason: Reason = "", author: Author = None, as_json: AsJson = False) -> None:
    """Take records out of an entity, take an entity apart, or keep two apart."""
    from threatres.review.service import decide

    decide_and_report(lambda db: decide.unmerge(db, ids, decider(author, reason), type), as_json)


@app.command()
def tie(
    victim: Victim,
    relation: Annotated[Relation, typer.Argument(metavar="RELATION", help=f"What OTHER is to it: {_RELATIONS}.")],
    other: Other,
    since: TieDate = "",
    until: TieDate = "",
    reason: Reason = "",
    author: Author = None,
    as_json: AsJson = False,
) -> None:
    """Put another organisation in a victim's family."""
    from threatres.review.service import ties

    decide_and_report(lambda db: ties.tie(db, victim, relation, other, decider(author, reason), since, until), as_json)


@app.command()
def untie(victim: Victim, other: Other, reason: Reason = "", author: Author = None, as_json: AsJson = False) -> None:
    """Take another organisation out of a victim's family."""
    from threatres.review.service import ties

    decide_and_report(lambda db: ties.untie(db, victim, other, decider(author, reason)), as_json)


@app.command()
def correct(
    id: Annotated[str, typer.Argument(help="Of a victim, an incident or a record.")],
    values: Annotated[list[str], typer.Argument(metavar="FIELD=VALUE...", help="An empty VALUE clears the field.")],
    reason: Reason = "",
    author: Author = None,
    clearance: Annotated[Tlp, typer.Option(case_sensitive=False, help="Mark the correction no higher.")] = Tlp.RED,
    as_json: AsJson = False,
) -> None:
    """Set a name, country, sector, date, actor, type, affected count or data types for good."""
    from threatres.review.service import correct as corrections
    from threatres.store.clearance import reading_as

    if wrong := [text for text in values if "=" not in text]:
        raise Refusal(f"{wrong[0]!r} is not FIELD=VALUE; put quotes around a value that has spaces")
    typed = [(field, text) for field, _, text in (pair.partition("=") for pair in values)]

    def act(db: "Database") -> "Action":
        with reading_as(db, owner_at(clearance)):
            return corrections.correct(db, id, typed, decider(author, reason))

    decide_and_report(act, as_json)


@app.command()
def review(
    type: Annotated[str | None, typer.Option(help="Only this type, such as victim or threat-actor.")] = None,
    same: Annotated[str | None, typer.Option(metavar="ITEM", help="Answer yes to this item.")] = None,
    different: Annotated[str | None, typer.Option(metavar="ITEM", help="Answer no to this item.")] = None,
    limit: Limit = 20,
    reason: Reason = "",
    author: Author = None,
    as_json: AsJson = False,
) -> None:
    """List declined merges and disputes, watched ones first, or decide one."""
    from threatres.review.service import decide
    from threatres.review.store.review_queue import open_counts, queue

    if same and different:
        raise Refusal("use one of --same and --different at a time")
    if item := same or different:
        return decide_and_report(lambda db: decide.answer(db, item, bool(same), decider(author, reason)), as_json)
    with open_workspace().connect() as db:
        counts, questions = open_counts(db), queue(db, type, limit)
    return report({"open": counts, "items": questions}, as_json, lambda _: _print_queue(questions, counts))


@decisions.command("list")
def list_decisions(limit: Limit = 50, as_json: AsJson = False) -> None:
    """The latest decisions."""
    from threatres.review.store.review_queue import history

    shown = ("id", "entity_type", "verdict", "left", "right", "tier", "author", "undone", "reason")
    with open_workspace().connect() as db:
        report({"decisions": history(db, limit)}, as_json, lambda found: print_table(found["decisions"], shown))


@decisions.command()
def undo(id: str, reason: Reason = "", author: Author = None, as_json: AsJson = False) -> None:
    """Withdraw a decision."""
    from threatres.review.service import decide

    decide_and_report(lambda db: decide.undo(db, id, decider(author, reason)), as_json)


@decisions.command()
def alias(id: str, name: str, reason: Reason = "", author: Author = None, as_json: AsJson = False) -> None:
    """Pin a name to an entity."""
    from threatres.review.service import decide

    decide_and_report(lambda db: decide.alias(db, id, name, decider(author, reason)), as_json)


@decisions.command()
def junk(id: str, reason: Reason = "", author: Author = None, as_json: AsJson = False) -> None:
    """Leave a record, or all of an entity's, out of every entity."""
    from threatres.review.service import decide

    decide_and_report(lambda db: decide.junk(db, id, decider(author, reason)), as_json)


@decisions.command()
def export(out: Annotated[Path, typer.Option("--out", "-o")], as_json: AsJson = False) -> None:
    """Write the decisions in force to a JSON file."""
    from threatres.review.service.decision_files import export_decisions

    with open_workspace().connect() as db:
        report({"decisions": export_decisions(db, out), "file": str(out)}, as_json)


@decisions.command("import")
def import_file(file: Path, as_json: AsJson = False) -> None:
    """Add the decisions of an exported file."""
    from threatres.review.service.applying import apply
    from threatres.review.service.decision_files import import_decisions

    workspace = open_workspace()
    with workspace.connect() as db:
        counts, scopes = import_decisions(db, file)
    held = [apply(workspace, scope) for scope in sorted(scopes)]
    report(counts, as_json)
    fail_if_held(next(filter(None, held), None))


def _print_queue(questions: list["QuestionDetails"], open_counts: dict[str, int]) -> None:
    for question in questions:
        print(f"{question.id}  {question.entity_type}{', watched' if question.watched else ''}")
        left, right = (
            f"{side.title} ({printable(side.sources)}) {side.id}" for side in (question.left, question.right)
        )
        reasons = {"evidence": question.evidence, "reason": question.reason, "dispute": question.dispute}
        print_values({"left": left, "right": right, **reasons}, "  ")
    if open_counts:
        print(f"Open: {printable(open_counts)}. Decide with `threatres review --same ITEM` or `--different ITEM`.")
    else:
        print("Nothing waits for review.")
