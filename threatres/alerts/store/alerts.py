"""The log of raised alerts, and removing a redacted name from all alert tables."""

from collections.abc import Iterable

from threatres.alerts.model import LONGEST_VICTIM_NAME, Alert, DigestItem, LinkedAlert, StoredWatchlist
from threatres.channels.model import Message, one_line
from threatres.channels.store.outbox import message_parameters
from threatres.model.errors import NotFound
from threatres.model.markings import Tlp
from threatres.normalize.names import parse_name
from threatres.store.database import Database, array, fetch_all, fetch_first, json_text, value

_ABOUT = "coalesce({0} -> 'event_ids' ->> 0, {0} -> 'record_ids' ->> 0) as about"
_LINKED_ALERTS = f"select id, raised_at, watchlist, kind, tlp, title, lines, {_ABOUT.format('data')} from alert_log"


def add_alert(db: Database, watchlist: StoredWatchlist, message: Message, readers: Iterable[Tlp]) -> None:
    """`readers` are the clearances for which the message was written."""
    query = """insert into alerts (watchlist, kind, tlp, title, lines, data, sources, owning_group, readers)
        values (%(watchlist)s, %(kind)s, %(tlp)s, %(title)s, %(lines)s, %(data)s, %(sources)s,
            %(group)s, %(readers)s)"""
    given = {"watchlist": watchlist.name, "group": watchlist.owning_group, "readers": array(readers)}
    db.execute(query, message_parameters(message) | given)


def alerts(db: Database, watchlist: str | None = None, limit: int = 100) -> list[Alert]:
    """Newest first."""
    query = """select id, raised_at, watchlist, kind, tlp, title, lines from alert_log
        where watchlist = coalesce(%s, watchlist) order by id desc limit %s"""
    return fetch_all(db, Alert, query, [watchlist, limit])


def linked_alerts(db: Database, watchlist: str | None, limit: int, offset: int) -> list[LinkedAlert]:
    """Newest first."""
    query = f"{_LINKED_ALERTS} where watchlist = coalesce(%s, watchlist) order by id desc limit %s offset %s"
    return fetch_all(db, LinkedAlert, query, [watchlist, limit, offset])


def find(db: Database, alert_id: int) -> LinkedAlert:
    if found := fetch_first(db, LinkedAlert, f"{_LINKED_ALERTS} where id = %s", [alert_id]):
        return found
    raise NotFound(f"there is no alert {alert_id}")


def digest_items(db: Database, alert_id: int) -> list[DigestItem]:
    # The first release gave each supplier a status, and no relation.
    query = f"""select item ->> 'change' as change, item ->> 'victim' as victim, item ->> 'actor' as actor,
            item ->> 'date' as date, item ->> 'alert_said' as alert_said, {_ABOUT.format("item")},
            jsonb_path_query_array(item, '$.suppliers[*].name') as suppliers,
            case when item @? '$.suppliers[*] ? (@.status == "hit")' then 'own'
                else coalesce(item -> 'suppliers' -> 0 ->> 'relation', 'possible match') end as relation
        from alert_log, jsonb_array_elements(data -> 'items') with ordinality items (item, position)
        where id = %s order by position"""
    return fetch_all(db, DigestItem, query, [alert_id])


def count(db: Database, watchlist: str | None = None) -> int:
    return int(value(db, "select count(*) from alert_log where watchlist = coalesce(%s, watchlist)", [watchlist]))


def forget(db: Database, names: Iterable[str], mark: str) -> None:
    """Replace a victim's names wherever an alert, a match or a dismissal quotes them."""

    def in_json(column: str) -> str:
        replaced = f"replace({column}::text, %(quoted_json)s, %(mark_quoted_json)s)"
        return f"{column} = replace({replaced}, %(field)s, %(mark_field)s)::jsonb"

    def forms(text: str, prefix: str = "") -> dict[str, str]:
        quoted = f'"{text}"'
        written = {"quoted": quoted, "quoted_json": json_text(quoted)[1:-1], "field": f'"victim": {json_text(text)}'}
        return {prefix + form: spelling for form, spelling in written.items()}

    message = f"title = replace(title, %(quoted)s, %(mark_quoted)s), {in_json('lines')}, {in_json('data')}"
    for name in map(parse_name, names):
        for shown in {name.display, one_line(name.display, LONGEST_VICTIM_NAME)}:
            given = {"name": shown, "key": name.key, "mark": mark, **forms(shown), **forms(mark, "mark_")}
            given["key_field"] = f'"name_key": {json_text(name.key)}'
            for statement in (
                f"update alerts set {message}",
                f"update outbox set {message}",
                # A report cuts long names, so an unsent one goes without its file rather than keep part of the name.
                "update outbox set attachment = null where attachment is not null",
                """update alert_threads set summary = replace(summary, %(quoted)s, %(mark_quoted)s),
                    records = replace(records::text, %(key_field)s, '"name_key": ""')::jsonb""",
                """update supplier_matches set victim = %(mark)s, reason = replace(reason, %(quoted)s, %(mark_quoted)s)
                    where victim = %(name)s""",
                """update dismissals set victim = case victim when %(name)s then %(mark)s else victim end,
                    contents = array(select c from unnest(contents) c where not starts_with(c, %(key)s || '|'))""",
            ):
                db.execute(statement, given)
