"""Finds the sources: every `SOURCE` in the features' source packages, those of other packages, and the user's."""

import pkgutil
import re
from dataclasses import replace
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import NamedTuple

from threatres.features import FEATURES, import_all
from threatres.model.errors import NotFound, Refusal
from threatres.model.groups import INCIDENTS
from threatres.settings import Settings
from threatres.sources.declaration import Source
from threatres.sources.own import own_source
from threatres.sources.settings import OwnSourceSettings, SourceSettings

ENTRY_POINTS = "threatres.sources"
_EMAIL_ADDRESS = re.compile(r"[\w.+-]@[\w-]+\.\w")


class Registry(NamedTuple):
    sources: dict[str, Source]
    # Badly declared sources, by name, with the reason. They are reported and skipped.
    faults: dict[str, str]

    def get(self, name: str) -> Source:
        if name not in self.sources:
            raise NotFound(self.faults.get(name) or f"no source {name!r}; the sources are {', '.join(self.sources)}")
        return self.sources[name]

    @property
    def enabled(self) -> list[Source]:
        return [source for source in self.sources.values() if source.enabled]


@cache
def built_in() -> dict[str, Source]:
    packages = import_all(feature.sources for feature in FEATURES)
    modules = (
        import_module(f"{package.__name__}.{module.name}")
        for package in packages
        for module in pkgutil.iter_modules(package.__path__)
    )
    declared = (getattr(module, "SOURCE", None) for module in modules)
    # Catalogues come first wherever sources are listed.
    ordered = sorted(filter(None, declared), key=lambda source: (source.group != INCIDENTS, source.group))
    return {source.name: source for source in ordered}


@cache
def _installed() -> Registry:
    """The built-in sources, and those that installed packages register."""
    registry = Registry(dict(built_in()), {})
    for entry in entry_points(group=ENTRY_POINTS):
        try:
            source = entry.load()
            if not isinstance(source, Source):
                raise Refusal("it is not a Source")
            _check_new_name(source.name, registry)
            registry.sources[source.name] = source
        except Exception as error:
            registry.faults[entry.name] = f"the entry point {entry.name} = {entry.value} is skipped: {error}"
    return registry


def load_registry(settings: Settings, contact: str) -> Registry:
    """Every source, with its settings applied. One that requires an e-mail address takes only files without it."""
    registry = Registry(dict(_installed().sources), dict(_installed().faults))
    tables = settings.tables.get("sources", {})
    if not isinstance(tables, dict):
        raise Refusal(f"{settings.file}: write each source as a table of its own, [sources.NAME]")
    for name, table in tables.items():
        try:
            registry.sources[name] = _from_settings(settings, registry, name, table)
        except Refusal as fault:
            registry.sources.pop(name, None)
            registry.faults[name] = str(fault)
    for name, source in registry.sources.items():
        needs_contact = source.endpoint and source.endpoint.needs_contact and not source.endpoint.mirror
        if needs_contact and not _EMAIL_ADDRESS.search(contact):
            note = "set contact under [collect] to an e-mail address to collect it: the service requires one"
            fresh_days = source.fresh_days if source.fresh_days_is_set else None
            registry.sources[name] = replace(source, endpoint=None, fresh_days=fresh_days, note=note)
    return registry


def _from_settings(settings: Settings, registry: Registry, name: str, table: object) -> Source:
    if isinstance(table, dict) and "columns" in table:
        _check_new_name(name, registry)
        own = settings.validated(OwnSourceSettings, table, f"sources.{name}")
        return _with_settings(own_source(name, own), own)
    if name not in registry.sources:
        raise Refusal(f"{settings.file}: [sources.{name}] is no known source, and has no columns to declare a new one")
    return _with_settings(registry.sources[name], settings.validated(SourceSettings, table, f"sources.{name}"))


def _check_new_name(name: str, registry: Registry) -> None:
    if name in registry.sources:
        raise Refusal(f"a source called {name} exists already; give the new one another name")
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,62}", name):
        raise Refusal(f"{name!r} cannot name a source: use lower-case letters, digits and underscores")


def _with_settings(source: Source, options: SourceSettings) -> Source:
    source_settings = {"enabled", "reliability", "tlp", "redistributable", "fresh_days", "acknowledged"}
    stated = options.model_dump(include=source_settings, exclude_none=True)
    source = replace(source, fresh_days_is_set="fresh_days" in stated, **stated)
    if source.endpoint:
        endpoint_settings = {"mirror", "seconds_between_requests", "refresh_hours"}
        changes = options.model_dump(mode="json", include=endpoint_settings, exclude_none=True)
        source = replace(source, endpoint=replace(source.endpoint, **changes))
    return source
