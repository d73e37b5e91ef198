"""The log of each resolver's runs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from threatres.store.database import Database, columns_of, fetch_all, fetch_first, insert_row, json_text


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


@dataclass(frozen=True)
class HeldResult:
    """A result that waits for a person."""

    group: str
    since: datetime
    reason: str

    @property
    def sentence(self) -> str:
        return (
            f"a result for {self.group} has been held since {self.since:%Y-%m-%d %H:%M} UTC: {self.reason}. "
            "Review it with `threatres resolve --dry-run`, and publish it with `threatres resolve --accept`"
        )


def held_results(db: Database) -> list[HeldResult]:
    query = """select scope as "group", min(finished_at) as since,
            (array_agg(held_because order by id desc))[1] as reason
        from resolves r
        where held_because is not null
            and not exists (select from resolves later where later.scope = r.scope and later.id > r.id
                and later.held_because is null)
        group by scope order by scope"""
    return fetch_all(db, HeldResult, query)


def last_run(db: Database, scope: str, published: bool = False) -> Run | None:
    query = f"""select {columns_of(Run)} from resolves
        where scope = %s and (held_because is null or not %s) order by id desc limit 1"""
    return fetch_first(db, Run, query, [scope, published])


def log_run(db: Database, run: Run) -> None:
    documents = {"population": json_text(run.population), "figures": json_text(run.figures)}
    if run.settings is not None:
        documents["settings"] = json_text(run.settings)
    insert_row(db, "resolves", **run._asdict() | documents)
