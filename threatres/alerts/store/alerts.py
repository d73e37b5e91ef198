"""What each channel has been told, and the record of raised alerts."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from threatres.alerts.rules.incidents import Sketch
from threatres.alerts.rules.lifecycle import Told
from threatres.channels.model import Message, one_line
from threatres.channels.store import message_values
from threatres.model.markings import Tlp
from threatres.normalize.names import parse_name
from threatres.store.database import Database, Row, json_text, row, rows, value

# The audience that is the watchlist's own record, and is cleared for everything.
RECORD = ""


class Audience(NamedTuple):
    clearance: Tlp
    last_observation: int
    # Of the watchlist.
    revision: int
    told: list[Told]
    inputs: str


def audience(db: Database, watchlist: str, channel: str) -> Audience | None:
    found = row(db, "select * from audiences where (watchlist, channel) = (%s, %s)", [watchlist, channel])
    if not found:
        return None
    told = [Told(**one | {"sketch": Sketch(*one["sketch"])}) for one in found["told"]]
    return Audience(Tlp(found["clearance"]), found["last_observation"], found["revision"], told, found["inputs"])


def is_up_to_date(db: Database, watchlist: str, channels: Collection[str], inputs: str) -> bool:
    query = "select count(*) from audiences where watchlist = %s and channel = any(%s) and inputs = %s"
    return bool(value(db, query, [watchlist, list(channels), inputs]) == len(channels))


def save_audience(db: Database, watchlist: str, channel: str, state: Audience) -> None:
    told = json_text([vars(one) | {"sketch": tuple(one.sketch)} for one in state.told])
    db.execute(
        """insert into audiences (watchlist, channel, clearance, last_observation, revision, told, inputs)
        values (%s, %s, %s, %s, %s, %s, %s) on conflict (watchlist, channel) do update
        set clearance = excluded.clearance, last_observation = excluded.last_observation, revision = excluded.revision,
            inputs = excluded.inputs,
            told = case when audiences.told = excluded.told then audiences.told else excluded.told end""",
        [watchlist, channel, state.clearance.value, state.last_observation, state.revision, told, state.inputs],
    )


def add_alert(db: Database, watchlist: str, message: Message) -> None:
    query = "insert into alerts (watchlist, kind, tlp, title, lines, data) values (%s, %s, %s, %s, %s, %s)"
    db.execute(query, [watchlist, *message_values(message)])


def alerts(db: Database, clearance: Tlp, watchlist: str | None = None, limit: int = 100) -> list[Row]:
    """Newest first."""
    query = """select id, raised_at, watchlist, kind, tlp, title, lines from alerts
        where tlp <= %s and watchlist = coalesce(%s, watchlist) order by id desc limit %s"""
    return rows(db, query, [clearance.value, watchlist, limit])


def count(db: Database) -> int:
    return int(value(db, "select count(*) from alerts"))


def forget(db: Database, names: Iterable[str], mark: str) -> None:
    """Replace a victim's names wherever an alert, a match or a dismissal quotes them."""

    def in_json(column: str) -> str:
        replaced = f"replace({column}::text, %(quoted_json)s, %(mark_quoted_json)s)"
        return f"{column} = replace({replaced}, %(field)s, %(mark_field)s)::jsonb"

    def forms(text: str, prefix: str = "") -> dict[str, str]:
        quoted = f'"{text}"'
        written = {"quoted": quoted, "quoted_json": json_text(quoted)[1:-1], "field": f'"victim": {json_text(text)}'}
        return {prefix + form: one for form, one in written.items()}

    message = f"title = replace(title, %(quoted)s, %(mark_quoted)s), {in_json('lines')}, {in_json('data')}"
    for name in map(parse_name, names):
        for shown in {name.display, one_line(name.display, 120)}:
            given = {"name": shown, "mark": mark, **forms(shown), **forms(mark, "mark_")}
            for statement in (
                f"update alerts set {message}",
                f"update outbox set {message}",
                f"update audiences set {in_json('told')}",
                "delete from supplier_matches where victim = %(name)s",
                "update dismissals set victim = %(mark)s, contents = '{}' where victim = %(name)s",
            ):
                db.execute(statement, given)
