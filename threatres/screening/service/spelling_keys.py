"""Keeps the stored keys of spellings in step with the normalised records."""

from collections.abc import Container, Iterator

from threatres.collect.store import fetches
from threatres.incidents.service.normalize import stored_reports
from threatres.incidents.store.bookmarks import ReportChanges
from threatres.screening.rules.spellings import FiledSpellings
from threatres.screening.store import spelling_keys
from threatres.screening.store.spelling_keys import KeyRow
from threatres.screening.store.spellings import all_spellings, spellings_of, spellings_of_reports
from threatres.store.database import Database, array


def update_index(db: Database, changes: ReportChanges | None) -> None:
    """Each key of a changed record is made again from all its records. Without `changes`, every key is."""
    if changes is None or not spelling_keys.is_filled(db):
        spelling_keys.replace_all(db, _rows(FiledSpellings(all_spellings(db))))
        return
    removed = spellings_of_reports(stored_reports(db, fetches.stored_sources(db), changes.removed))
    keys = {key for key, _ in FiledSpellings([*spellings_of(db, changes.added), *removed]).by_stored_key()}
    filed = FiledSpellings(spellings_of(db, {*spelling_keys.take(db, keys), *changes.added}))
    spelling_keys.add(db, _rows(filed, keys))


def _rows(filed: FiledSpellings, only: Container[str] | None = None) -> Iterator[KeyRow]:
    for key, spellings in filed.by_stored_key():
        if only is None or key in only:
            words = filed.words_of.get(key)
            observations = " ".join([spelling.observations for spelling in spellings]).split()
            yield KeyRow(key, array(f'"{word}"' for word in words) if words else None, array(observations))
