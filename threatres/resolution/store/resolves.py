"""The log of each resolver's runs."""

from typing import Any, NamedTuple

from threatres.store.database import Database, json_text


class Run(NamedTuple):
    scope: str
    inputs: str
    rules: str
    last_observation: int
    last_decision: int
    held_because: str | None
    sample_due: str | None
    population: dict[str, int]
    figures: dict[str, Any]


def last_run(db: Database, scope: str, published: bool = False) -> Run | None:
    query = f"""select {", ".join(Run._fields)} from resolves
        where scope = %s and (held_because is null or not %s) order by id desc limit 1"""
    found = db.execute(query, [scope, published]).fetchone()
    return Run(*found) if found else None


def log_run(db: Database, run: Run) -> None:
    query = f"insert into resolves ({', '.join(Run._fields)}) values ({', '.join(['%s'] * len(run))})"
    db.execute(query, [*run[:-2], json_text(run.population), json_text(run.figures)])
