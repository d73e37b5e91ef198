"""Tries each source and channel once, and says what works. The result has no secret, so it can go in a bug report."""

import platform
import re
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial
from importlib.metadata import version
from multiprocessing.pool import ThreadPool
from urllib.request import getproxies

from threatres.channels.model import one_line
from threatres.channels.service.channels import channel_names
from threatres.channels.service.outbox import send_test
from threatres.collect.model import Finding
from threatres.collect.service.health import is_collected
from threatres.collect.service.probe import probe_source
from threatres.collect.settings import CollectSettings
from threatres.collect.store import fetches
from threatres.model.errors import NotFound, Refusal
from threatres.sources.declaration import Source
from threatres.sources.registry import built_in
from threatres.workspace import Workspace

_THREADS = 8
_EMAIL_ADDRESS = re.compile(r"[^\s@,]+@[^\s@,]+")


@dataclass(frozen=True)
class Diagnosis:
    version: str
    python: str
    system: str
    checked_at: datetime
    uses_proxy: bool
    findings: list[Finding]


def diagnose(workspace: Workspace, names: Collection[str], on_finding: Callable[[Finding], None]) -> Diagnosis:
    """Try every enabled source and every channel, or those in `names`. A channel is sent a test message."""
    registry, channels = workspace.registry, channel_names(workspace.settings)
    if unknown := set(names) - {*registry.sources, *registry.faults, *channels}:
        raise NotFound(f"no source or channel is called {min(unknown)!r}")
    with workspace.connect() as db:
        leak_hosts = fetches.leak_hosts(db)

    def chosen(all_names: Collection[str]) -> Sequence[str]:
        return [name for name in all_names if not names or name in names]

    sources = [source for source in map(registry.get, chosen(registry.sources)) if names or _is_live(source)]
    tries: list[Callable[[], Finding]] = [
        *(partial(_try_source, workspace, source, leak_hosts) for source in sources),
        *(partial(_faulty_source, name, registry.faults[name]) for name in chosen(registry.faults)),
        *(partial(_try_channel, workspace, name) for name in chosen(channels)),
    ]
    findings = []
    with ThreadPool(_THREADS) as threads:
        for finding in threads.imap(lambda run: run(), tries):
            findings.append(_without_private_text(workspace, finding))
            on_finding(findings[-1])
    return Diagnosis(
        version=version("threatres"),
        python=platform.python_version(),
        system=f"{platform.system()} {platform.machine()}",
        checked_at=datetime.now(UTC),
        uses_proxy=bool(getproxies().keys() & {"http", "https", "all"}),
        findings=findings,
    )


def _is_live(source: Source) -> bool:
    """Whether it is on and has a service, even one that the settings do not yet let it ask."""
    return source.enabled and bool(source.endpoint or built_in().get(source.name, source).endpoint)


def _try_source(workspace: Workspace, source: Source, leak_hosts: Collection[str]) -> Finding:
    if is_collected(workspace, source):
        return probe_source(workspace.settings, source, leak_hosts)
    reasons = {
        "offline is set under [collect]": workspace.settings.section(CollectSettings).offline,
        f"it is off; set enabled = true under [sources.{source.name}]": not source.enabled,
        source.note or "it takes only files": not source.endpoint,
        "the settings list nothing to ask it for": True,
    }
    return Finding("source", source.name, "skipped", next(reason for reason, holds in reasons.items() if holds))


def _faulty_source(name: str, fault: str) -> Finding:
    return Finding("source", name, "failed", fault, f"Correct [sources.{name}] in threatres.toml.")


def _try_channel(workspace: Workspace, name: str) -> Finding:
    started = time.monotonic()
    try:
        send_test(workspace, name)
        finding = Finding("channel", name, "works", "it accepted a test message", "Check that the message arrived.")
    except Refusal as error:
        advice = f"Check [channels.{name}] in threatres.toml, and the variables that it names."
        finding = Finding("channel", name, "failed", str(error).removeprefix(f"channel {name}: "), advice)
    return replace(finding, seconds=round(time.monotonic() - started, 1))


def _without_private_text(workspace: Workspace, finding: Finding) -> Finding:
    """The clients already keep keys out of their errors. This takes out paths, addresses and people."""
    detail = finding.detail.replace(str(workspace.settings.file), "threatres.toml")
    return replace(finding, detail=_EMAIL_ADDRESS.sub("[address]", one_line(detail)))
