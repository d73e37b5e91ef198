"""Every place that reads past the reader's views is listed here with its reason, so a new one cannot slip in."""

import ast
import re
from pathlib import Path

import pytest

import threatres
from threatres.store.visibility import RECOMPUTED, VISIBILITY

PACKAGE = Path(threatres.__file__).parent
# These modules define the views.
MECHANISM = {f"store/{name}.py" for name in ("visibility", "reader_functions", "reader_views", "clearance", "editions")}
BYPASS = re.compile(
    rf"[\s(,]threatres\.({'|'.join([*VISIBILITY, *RECOMPUTED])})\b(?!\.| import)"
    r"|\bunrestricted\(|\b(connect|for_reader|read_as|reading_as)\([^)]*\bOWNER\b|\bsearch_path\b"
)
# A route that makes a workspace of its own, or takes the application's, gets the owner's connections.
BYPASS_IN_A_ROUTE = re.compile(r"\b(Workspace|open_workspace)\(|\bstate\.(workspace|pool)\b")
OWN_CONDITION = re.compile(r"\btlp (<=|>) ?(%|reader_)|%\((hidden|cleared)\)s|\breader_(clearance|groups)\(")

ALLOWED = {
    "alerts/service/matches.py:catch_up": "it only learns whether matches must be brought up to date",
    "alerts/service/matches.py:watchlist_transaction": "matches are stored for every clearance",
    "exports/store.py:retired_owners": "reads only which ids were exported",
    "exports/store.py:open_ledger": "version numbers are shared by all readers",
    "incidents/service/normalize.py:normalize_observations": "normalises every record, and returns only counts",
    "incidents/store/details.py:_OBSERVATIONS": "names a visible record's file, in a partly hidden source",
    "infrastructure/store/lookup_queries.py:catch_all_contacts": "a count is shown only for a visible contact",
    "infrastructure/service/rdap.py:ask_registry": "loading compares with every stored record, and returns only errors",
    "library/service/adding.py:load_files": "loading compares with every stored record, and returns only errors",
    "operations/api.py:redact_record": "it must reach every copy; the record is looked up as the user",
    "resolution/service/resolve.py:preview_group": "its routes first check `sees_whole_group`",
    "resolution/service/resolve.py:audit_recomputation": "only the owner's command and Dagster run it",
    "resolution/service/resolve.py:_resolve": "a result must not depend on who asked for it",
    "review/api.py:_run_resolve_queue": "takes only the settings",
    "review/judges/pages.py:run": "it first checks `sees_whole_group`; hosted judges must avoid every watchlist",
    "review/judges/store.py:excerpts": "finds the highest marking around a record, in order to withhold it",
    "review/service/decide.py:entity_of": "it then checks that the reader sees the entity",
    "review/service/decide.py:_refuse_if_victims_differ": "a merge must respect decisions that its author may not see",
    "review/store/review_queue.py:_HISTORY": "reads only ids, of actions that the view has let through",
    "screening/service/coverage.py:coverage": "a source that is stale as a whole is stale for every reader",
    "screening/store/records.py:sources_with_data": "dates a partly hidden source by its polls and visible records",
    "screening/service/spellings.py:StoredSpellings": "all spellings count towards rarity; records are the reader's",
    "screening/store/records.py:screened_records": "groups visible records by an event that is hidden",
    "store/connection.py:prepare": "makes a new connection the owner's",
    "threats/service/unification.py:run_on_existing": "its routes first check `sees_whole_group`",
    "web/store.py:store_version": "it is only compared, and readers who share a figure must get the same one",
}


def definitions(source):
    """The name and the code, without comments, of each top-level function, class and constant."""
    for node in ast.parse(source).body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name, ast.unparse(node)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            yield ast.unparse(node).split()[0].rstrip(":"), ast.unparse(node)


def bypasses(module, source):
    is_route = re.search(r"\b(api|pages)(\.py|/)", module)
    return {
        f"{module}:{name}"
        for name, code in definitions(source)
        if BYPASS.search(code) or (is_route and BYPASS_IN_A_ROUTE.search(code))
    }


@pytest.fixture(scope="module")
def sources():
    files = {file.relative_to(PACKAGE).as_posix(): file for file in PACKAGE.rglob("*.py")}
    return {module: file.read_text("utf-8") for module, file in files.items() if module not in MECHANISM}


def test_only_the_listed_places_read_past_the_views(sources):
    assert {place for module, source in sources.items() for place in bypasses(module, source)} == ALLOWED.keys()


def test_no_query_has_a_clearance_condition_of_its_own(sources):
    # That one copies what a lower clearance has been told. It runs as the owner, and answers no reader.
    assert [module for module, code in sources.items() if OWN_CONDITION.search(code)] == ["alerts/store/audiences.py"]


@pytest.mark.parametrize(
    "body",
    [
        "return db.execute('select title from threatres.entities')",
        "return db.execute('select 1 from events e, threatres.members m')",
        "with unrestricted(db): pass",
        "with workspace.connect(OWNER) as db: pass",
        "read_as(db, OWNER)",
        "return request.app.state.workspace.connect()",
    ],
)
def test_each_way_past_the_views_is_noticed(body):
    assert bypasses("notes/api.py", f"def careless():\n    {body}") == {"notes/api.py:careless"}
