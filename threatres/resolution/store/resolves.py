"""The log of each resolver's runs."""

from typing import Any, NamedTuple

from threatres.store.database import Database, columns_of, fetch_first, insert_row, json_text


class Run(NamedTuple):
    """One run of a resolver. The table `resolves` explains each column."""

    scope: str
    inputs: str
    rules: str
    last_observation: int
    last_decision: int
    held_because: str | None
    sample_due: str | None
    population: dict[str, int]
    figures: dict[str, Any]
    settings: dict[str, Any] | None = None


def last_run(db: Database, scope: str, published: bool = False) -> Run | None:
    query = f"""select {columns_of(Run)} from resolves
        where scope = %s and (held_because is null or not %s) order by id desc limit 1"""
    return fetch_first(db, Run, query, [scope, published])


def log_run(db: Database, run: Run) -> None:
    documents = {"population": json_text(run.population), "figures": json_text(run.figures)}
    if run.settings is not None:
        documents["settings"] = json_text(run.settings)
    insert_row(db, "resolves", **run._asdict() | documents)
