"""The counts and the state that the resolver keeps between runs."""

from collections.abc import Collection, Iterable, Mapping
from functools import cache

from pydantic import TypeAdapter

from threatres.incidents.model.corpus_state import CorpusState
from threatres.incidents.rules.bulk_loads import DayPosts, PostingDay
from threatres.incidents.rules.neighbourhoods.keys import POSTING_DAY, WORD
from threatres.model.records import REPORT
from threatres.store.database import Database, array, column, copy_rows, value

_TABLES = ("corpus_state", "report_bookmarks", "neighbourhoods", "spellings", "word_counts", "posting_days")


def read_state(db: Database) -> CorpusState | None:
    document = value(db, "select document from corpus_state")
    return _state_format().validate_json(document) if document else None


def write_state(db: Database, state: CorpusState) -> None:
    if state != read_state(db):
        db.execute("delete from corpus_state")
        db.execute("insert into corpus_state values (%s)", [_state_format().dump_json(state).decode()])


def versions_of(db: Database, record_ids: Collection[str]) -> list[int]:
    query = "select seq from observations where record_id = any(%s::uuid[]) and type = %s"
    return column(db, query, [array(record_ids), REPORT])


def last_redaction(db: Database) -> int | None:
    last: int | None = value(db, "select max(id) from redactions")
    return last


def word_counts(db: Database, words: Iterable[str]) -> dict[str, int]:
    """How many names hold each of these words. Those that no name holds are left out."""
    by_key = {WORD.key(word): word for word in words}
    query = "select word, names from word_counts where word = any(%s::bigint[])"
    return {by_key[key]: names for key, names in db.execute(query, [array(by_key)])}


def write_word_counts(db: Database, counts: Mapping[str, int], are_all: bool) -> None:
    """A count of zero removes a word, and so does leaving it out if the counts `are_all`."""
    wanted = {WORD.key(word): (names,) if names else None for word, names in counts.items()}
    _write_counts(db, "word_counts", ("word", "names"), wanted, are_all)


def names_by_day(db: Database) -> dict[PostingDay, int]:
    found = db.execute("select source, actor, day, names from posting_days").fetchall()
    return {(source, actor, day): names for source, actor, day, names in found}


def posts_on(db: Database, days: Iterable[PostingDay], at_once: int | None = None) -> dict[PostingDay, DayPosts]:
    """Of these days, and of any that has `at_once` posts in one minute."""
    query = """select source, actor, day, names, minutes from posting_days
        where id = any(%s::bigint[]) or most_at_once >= %s"""
    found = db.execute(query, [array(POSTING_DAY.key(repr(day)) for day in days), at_once], prepare=False).fetchall()
    return {(source, actor, day): DayPosts(names, minutes.split(",")) for source, actor, day, names, minutes in found}


def write_posts(db: Database, posts: Mapping[PostingDay, DayPosts], are_all: bool) -> None:
    """A day with no names is removed, and so is one that is left out if the posts `are_all`."""
    wanted = {
        POSTING_DAY.key(repr(day)): (*day, its.names, ",".join(its.minutes), its.most_at_once) if its.names else None
        for day, its in posts.items()
    }
    columns = "id", "source", "actor", "day", "names", "minutes", "most_at_once"
    _write_counts(db, "posting_days", columns, wanted, are_all)


def forget(db: Database, names: Collection[str], mark: str) -> None:
    """These tables hold parts of names. Without them and the bookmarks, the next run reads every record."""
    for table in _TABLES:
        db.execute(f"delete from {table}")


@cache
def _state_format() -> TypeAdapter[CorpusState]:
    return TypeAdapter(CorpusState)


def _write_counts(
    db: Database, table: str, columns: tuple[str, ...], wanted: Mapping[int, tuple[object, ...] | None], are_all: bool
) -> None:
    """`wanted` has the other columns by the first."""
    condition = "true" if are_all else f"{columns[0]} = any(%(keys)s::bigint[])"
    query = f"select {', '.join(columns)} from {table} where {condition}"
    stored = {row[0]: row[1:] for row in db.execute(query, {"keys": array(() if are_all else wanted)}).fetchall()}
    outdated = (key for key, row in stored.items() if wanted.get(key) != row)
    db.execute(f"delete from {table} where {columns[0]} = any(%s::bigint[])", [array(outdated)])
    copy_rows(
        db, table, columns, ((key, *row) for key, row in sorted(wanted.items()) if row and stored.get(key) != row)
    )
