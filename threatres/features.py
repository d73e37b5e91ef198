"""The one list of features.

Each entry names the modules that a feature adds to the command line, the dashboard, the API and Dagster. They are
given as text and imported only when needed, so that `threatres --help` loads neither Dagster nor FastAPI.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from types import ModuleType


@dataclass(frozen=True)
class Feature:
    # The feature's folder. Its `templates` folder, if it has one, is searched for pages.
    name: str
    # The tables of threatres.toml that it reads.
    settings_tables: tuple[str, ...] = ()
    # Packages that are searched for modules with a `SOURCE`.
    sources: tuple[str, ...] = ()
    # Modules with a `RESOLVER`, by the group of sources that each resolves. The store keeps these group names.
    resolvers: Mapping[str, str] = field(default_factory=dict)
    # Modules with a Typer `app`, and the commands that each adds. Running a command imports only its own module.
    commands: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    # Modules with a FastAPI `router`, served under /api/v1.
    api: tuple[str, ...] = ()
    # Modules with a FastAPI `router` for a standard that fixes its own paths and errors. Each checks the user itself.
    protocols: tuple[str, ...] = ()
    # Modules with a FastAPI `router`. They may also have a `NAV` entry, a `BANNER` template for the top of every
    # page, and `warm_up(db, cache)`, which runs while the server starts.
    pages: tuple[str, ...] = ()
    # Modules with template `FILTERS`, template `GLOBALS`, or `OPTION_LABELS`: the form labels of command-line options.
    wording: tuple[str, ...] = ()
    # Modules with `build(workspace)`, which returns Dagster definitions.
    assets: tuple[str, ...] = ()
    # Modules with `forget(db, names, mark)`, which takes redacted names out of the feature's own tables.
    redactors: tuple[str, ...] = ()
    # Modules with `update_index(db, changes)`, which is called in the transaction that changes `normalized`.
    report_indexes: tuple[str, ...] = ()
    # Modules that derive tables from what is resolved. `after_resolve(workspace, group, rebuild)` is called after
    # every resolve, published or held. `audit_recomputation(workspace, group)` counts the wrong rows of each table.
    followers: tuple[str, ...] = ()


FEATURES = (
    Feature(
        "demo",
        commands={"threatres.demo.cli.demo": ("demo",)},
    ),
    Feature(
        "alerts",
        commands={
            "threatres.alerts.cli.alert": ("alert",),
            "threatres.alerts.cli.report": ("report",),
            "threatres.alerts.cli.watchlist": ("watchlist",),
        },
        api=("threatres.alerts.api",),
        pages=(
            "threatres.alerts.pages.alerts",
            "threatres.alerts.pages.changes",
            "threatres.alerts.pages.report",
            "threatres.alerts.pages.suppliers",
            "threatres.alerts.pages.watchlists",
        ),
        wording=("threatres.alerts.pages.wording",),
        assets=("threatres.alerts.assets",),
        redactors=("threatres.alerts.store.alerts",),
        followers=("threatres.alerts.service.matches",),
    ),
    Feature(
        "screening",
        commands={"threatres.screening.cli.screen": ("screen",)},
        api=("threatres.screening.api",),
        pages=("threatres.screening.pages.screen",),
        wording=("threatres.screening.pages.wording",),
        redactors=("threatres.screening.store.spelling_keys",),
        report_indexes=("threatres.screening.service.spelling_keys",),
    ),
    Feature(
        "exports",
        commands={"threatres.exports.cli": ("export",), "threatres.exports.editions.cli": ("edition",)},
        api=("threatres.exports.api", "threatres.exports.editions.api"),
        protocols=("threatres.exports.taxii.api",),
        assets=("threatres.exports.editions.assets",),
        redactors=("threatres.exports.taxii.store", "threatres.exports.editions.store"),
    ),
    Feature(
        "review",
        settings_tables=("judges",),
        commands={
            "threatres.review.cli.decide": ("merge", "unmerge", "tie", "untie", "correct", "review", "decisions"),
            "threatres.review.cli.explain": ("explain",),
            "threatres.review.judges.cli": ("judges",),
        },
        api=("threatres.review.api", "threatres.review.judges.api"),
        pages=(
            "threatres.review.pages.deciding",
            "threatres.review.pages.history",
            "threatres.review.pages.applying",
            "threatres.review.judges.pages",
        ),
        assets=("threatres.review.judges.assets",),
    ),
    Feature(
        "library",
        settings_tables=("library",),
        sources=("threatres.library.sources",),
        resolvers={
            "library": "threatres.library.service.resolver",
            "mentions": "threatres.library.service.mentions_resolver",
        },
        commands={"threatres.library.cli": ("library",)},
        api=("threatres.library.api",),
        pages=("threatres.library.pages",),
        assets=("threatres.library.assets.definitions",),
    ),
    Feature(
        "infrastructure",
        settings_tables=("infrastructure",),
        sources=("threatres.infrastructure.sources",),
        resolvers={"infrastructure": "threatres.infrastructure.service.resolver"},
        commands={"threatres.infrastructure.cli": ("lookup", "cooccurrence")},
        api=("threatres.infrastructure.api",),
        pages=("threatres.infrastructure.pages",),
        assets=("threatres.infrastructure.assets",),
    ),
    Feature(
        "incidents",
        settings_tables=("resolve",),
        sources=("threatres.incidents.catalogues",),
        resolvers={"incidents": "threatres.incidents.service.resolver"},
        commands={
            "threatres.incidents.cli.search": ("search", "show"),
            "threatres.incidents.counts.cli": ("count",),
            "threatres.incidents.cli.stats": ("stats",),
            "threatres.incidents.cli.dedupe": ("dedupe",),
            "threatres.incidents.vendors.cli": ("vendors",),
        },
        api=(
            "threatres.incidents.api.details",
            "threatres.incidents.api.events",
            "threatres.incidents.api.overview",
            "threatres.incidents.counts.api",
            "threatres.incidents.vendors.api",
        ),
        pages=(
            "threatres.incidents.pages.details",
            "threatres.incidents.pages.overview",
            "threatres.incidents.pages.search",
            "threatres.incidents.counts.pages",
            "threatres.incidents.vendors.pages",
        ),
        wording=("threatres.incidents.pages.wording", "threatres.incidents.vendors.wording"),
        assets=("threatres.incidents.assets",),
        redactors=(
            "threatres.incidents.store.bulk_loads",
            "threatres.incidents.store.corpus_state",
            "threatres.incidents.vendors.store.mentions",
        ),
    ),
    Feature(
        "organisations",
        sources=("threatres.organisations.sources",),
        resolvers={"organisations": "threatres.organisations.service.resolver"},
        assets=("threatres.organisations.assets",),
        redactors=("threatres.organisations.store.index",),
    ),
    Feature(
        "threats",
        sources=("threatres.threats.sources",),
        resolvers={"actors": "threatres.threats.service.resolver"},
        commands={"threatres.threats.cli": ("entities",)},
        api=("threatres.threats.api",),
        pages=("threatres.threats.pages.listing", "threatres.threats.pages.settings"),
        assets=("threatres.threats.assets",),
    ),
    Feature(
        "operations",
        settings_tables=("operations",),
        commands={"threatres.operations.cli.accounts": ("account", "token"), "threatres.operations.cli.db": ("db",)},
        api=("threatres.operations.api",),
        pages=("threatres.operations.pages.account", "threatres.operations.pages.accounts"),
        assets=("threatres.operations.assets.sensors",),
    ),
    # The shared folders and the shells add their parts in the same way.
    Feature("channels", settings_tables=("alerts", "channels")),
    Feature(
        "resolution",
        settings_tables=("gate",),
        commands={"threatres.resolution.cli.resolve": ("resolve", "audit")},
        assets=("threatres.resolution.assets.jobs",),
    ),
    Feature(
        "collect",
        settings_tables=("collect", "health"),
        commands={
            "threatres.collect.cli.collect": ("run", "collect", "import", "replay", "payload"),
            "threatres.collect.cli.status": ("status", "doctor", "scorecard"),
        },
        api=("threatres.collect.api",),
        pages=("threatres.collect.pages",),
        assets=("threatres.collect.assets.raw", "threatres.collect.assets.inbox"),
    ),
    Feature("sources", settings_tables=("sources",)),
    Feature("store", settings_tables=("storage",)),
    Feature(
        "web",
        commands={"threatres.web.cli": ("serve",)},
        api=("threatres.web.openapi",),
        pages=("threatres.web.signin", "threatres.web.reference"),
        wording=("threatres.web.wording",),
    ),
    Feature(
        "orchestration",
        settings_tables=("executor",),
        commands={"threatres.orchestration.cli": ("ui", "daemon", "env")},
        assets=("threatres.orchestration.abandoned",),
    ),
)


def import_all(names_by_feature: Iterable[Iterable[str]]) -> list[ModuleType]:
    """Import one kind of module for every feature, as in `import_all(feature.pages for feature in FEATURES)`."""
    return [import_module(name) for names in names_by_feature for name in names]
