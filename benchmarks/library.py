"""The research library: accuracy on two public data sets, and timings.

Each data set is split in two. The rules were written from the errors on the development half only, and
`python -m benchmarks.library DIR` prints those errors.
"""

import csv
import random
import re
import sys
from collections import Counter, defaultdict
from pathlib import Path

from benchmarks.harness import SMALL, Bench
from threatres.library.model.entity_types import MENTIONS, PERSON, WORK
from threatres.library.rules.resolve import ResolvedLibrary, resolve_library
from threatres.library.sources.files import parse_file
from threatres.library.text.person_names import person_name
from threatres.model.groups import LIBRARY
from threatres.model.ids import record_id
from threatres.model.records import Observation, Record
from threatres.resolution.service.resolve import resolve_group

HALVES = ("development half", "held-back half")
CLAIMS, GOLD = "book-authors/claim1.txt.gz", "book-authors/book_golden.csv"
GUTENBERG = "gutenberg-authors.converted.csv.gz"


def _resolved(records: list[Record]) -> ResolvedLibrary:
    unique = {(record.key, repr(record.fields)): record for record in records}.values()
    return resolve_library(
        Observation(seq, record_id(LIBRARY, f"{record.key}#{seq}"), LIBRARY, record.type, record.fields)
        for seq, record in enumerate(unique)
    )


def _records(path: Path) -> list[Record]:
    return parse_file(path.read_bytes(), path.name).records


def _author_keys(names) -> set[tuple[str, str]]:
    """Each author as the letters of the last word of the surname, and the first initial."""
    parts = [[word for word in name.lower().split() if word not in ("jr", "jr.", "ii", "iii")] for name in names]
    return {(re.sub("[^a-z]", "", words[-1]), words[0][0] if words[1:] else "") for words in parts}


def bookseller_scores(folder: Path, show=lambda line: None) -> dict[str, list[int]]:
    """For each method, the books in each half whose whole set of authors is right."""
    with (folder / GOLD).open() as file:
        gold = {
            isbn: [" ".join(reversed(name.split(",", 1))) for name in names.split(";") if name.strip()]
            for isbn, _, names in csv.reader(file)
        }
    library = _resolved(_records(folder / CLAIMS))
    answers: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for members in library.groupings[WORK].clusters:
        claims = [fields for node in members if "authors" in (fields := library.observations[node].fields)]
        isbn = library.observations[members[0]].fields["isbn"][0]
        answers["threatres"][isbn] = [author.name for author in library.credits[members[0]].authors]
        for method, ballot in (
            ("majority vote on the text", lambda claim: claim["byline"]),
            ("majority vote on parsed lists", lambda claim: tuple(sorted(_author_keys(claim["authors"])))),
        ):
            votes = Counter(cast for _, cast in {(claim["claimant"], ballot(claim)) for claim in claims})
            winner = max(claims, key=lambda claim: (votes[ballot(claim)], len(claim["byline"])), default={})
            answers[method][isbn] = winner.get("authors", [])
    scores = {method: [0, 0] for method in answers}
    for index, isbn in enumerate(sorted(gold)):
        for method, found in answers.items():
            right = _author_keys(found.get(isbn, ())) == _author_keys(gold[isbn])
            scores[method][index % 2] += right
            if not right and method == "threatres" and index % 2 == 0:
                show(f"{isbn}: {found.get(isbn)}, and not {gold[isbn]}")
    return scores


def alias_scores(folder: Path, show=lambda line: None) -> list[Counter[str]]:
    """Give the library each author's main name, then each alias as a bare name, and count where the aliases land."""
    authors = [record for record in _records(folder / GUTENBERG) if record.type == PERSON]
    records, owner = [], {}
    for author in authors:
        without_aliases = {name: value for name, value in author.fields.items() if name != "aliases"}
        records.append(author._replace(fields=without_aliases))
        for alias in author.fields.get("aliases", ()):
            records.append(Record(f"{author.key}:{alias}", {"name": alias}, PERSON))
            owner[id(records[-1].fields)] = author.fields
    library = _resolved(records)
    scores = [Counter[str](), Counter[str]()]
    for members in library.groupings[PERSON].clusters:
        stated = [library.observations[node].fields for node in members]
        joined = {fields["gutenberg_id"]: fields["name"] for fields in stated if "gutenberg_id" in fields}
        for alias, author in ((fields["name"], owner[id(fields)]) for fields in stated if id(fields) in owner):
            half = int(author["gutenberg_id"]) % 2
            outcome = "right" if author["gutenberg_id"] in joined else "wrong" if joined else "apart"
            scores[half].update(["aliases", outcome])
            if person_name(alias).surname == person_name(author["name"]).surname:
                scores[half].update(["same surname", f"same surname {outcome}"])
            if outcome != "right" and half == 0:
                show(f"{outcome}: {alias} is {author['name']}; joined {list(joined.values())}")
    return scores


def measure(bench: Bench) -> None:
    if not bench.data:
        return
    folder = bench.data / "data" / "library"
    workspace = bench.workspace("library")
    bench.cli(workspace, "library", "list")
    for work, path in (("six books", folder / "books"), ("33,258 claims", folder / CLAIMS)):
        bench.record(f"`library add`, {work}", bench.cli(workspace, "library", "add", path))
    bench.record("`library add`, 26,928 authors", bench.cli(workspace, "library", "add", folder / GUTENBERG))
    bench.record("`library list`, 1,268 works", bench.cli(workspace, "library", "list", "--json", repeat=3))
    _time_invented_reports(bench)
    # Last, since a child's peak memory starts at its parent's.
    for method, halves in bookseller_scores(folder).items():
        figures = ", ".join(f"{right} of 50 in the {half}" for right, half in zip(halves, HALVES, strict=True))
        bench.note(f"Booksellers' authors, {method}", figures)
    for half, counts in zip(HALVES, alias_scores(folder), strict=True):
        bench.note(
            f"Gutenberg's aliases, {half}",
            f"of {counts['aliases']:,}: {counts['right']:,} right, {counts['wrong']:,} wrong, "
            f"{counts['apart']:,} left apart; "
            f"of the {counts['same surname']:,} that keep the surname: {counts['same surname right']:,} right",
        )


def _time_invented_reports(bench: Bench, reports: int = 300) -> None:
    """Invented reports of 5,000 words, in a store of their own."""
    workspace, folder = bench.workspace("library-reports"), bench.scratch / "reports"
    folder.mkdir(exist_ok=True)
    chance = random.Random(1)
    words = ["".join(chance.choices("aeioubcdfglmnprst", k=6)) for _ in range(5000)]
    words += [word.title() for word in words[:400]] + ["malware", "192.0.2.1", "Romania"] * 10
    for number in range(reports):
        lines = (" ".join(chance.choices(words, k=10)) for _ in range(500))
        (folder / f"{number}.txt").write_text("\n".join([f"Report {number}", "by Ada Quill", *lines]))
    bench.cli(workspace, "import", bench.catalogues(SMALL))
    bench.cli(workspace, "resolve")
    without = bench.cli(workspace, "resolve", repeat=3)
    bench.record(f"`library add`, {reports} reports", bench.cli(workspace, "library", "add", folder))
    idle = bench.cli(workspace, "resolve", repeat=3)
    bench.record(f"`resolve` with nothing new, {reports} reports", idle, ("an empty library", without))
    searched = bench.call(lambda: resolve_group(workspace, MENTIONS, rebuild=True))
    bench.record(f"Mentions searched again, {reports} reports", searched)


if __name__ == "__main__":
    bookseller_scores(Path(sys.argv[1]), print)
    alias_scores(Path(sys.argv[1]), print)
