"""Commands that bring data in."""

import re
import sys
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from threatres.cli.outcomes import finish, open_real_workspace
from threatres.cli.output import AsJson, open_workspace
from threatres.model.errors import Refusal
from threatres.progress import say

app = typer.Typer()

Sources = Annotated[list[str] | None, typer.Argument(metavar="[SOURCE]...", help="By default, all of them.")]


@app.command()
def run(as_json: AsJson = False) -> None:
    """Collect every live source, resolve and alert."""
    from threatres.collect.service.collect import refuse_offline
    from threatres.orchestration import pipeline

    workspace = open_workspace()
    refuse_offline(workspace)
    finish(pipeline.collect(workspace) | pipeline.resolve(workspace, alert=True), as_json)


@app.command()
def collect(
    sources: Sources = None,
    force: Annotated[
        bool, typer.Option("--force", help="Ask now, without waiting for a refresh interval or a back-off.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Fetch live sources, with any history that is still missing."""
    from threatres.orchestration import pipeline

    finish(pipeline.collect(open_workspace(), sources or (), force), as_json)


@app.command("import")
def import_files(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE|DIR", help="A source, or a folder with one folder per source.")
    ],
    files: Annotated[list[Path] | None, typer.Argument(metavar="[FILE]...", help="Files, or folders of files.")] = None,
    as_of: Annotated[
        datetime | None, typer.Option(help="When the files were true. Default: their newest record.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Load saved files."""
    from threatres.collect.service.inbox import data_files, files_under

    workspace = open_real_workspace()
    if as_of and as_of.date() > datetime.now(UTC).date():
        raise Refusal("--as-of is in the future, so these files would outrank every later revision")
    if files:
        chosen = {workspace.registry.get(source).name: [file for path in files for file in files_under(path)]}
    elif not Path(source).is_dir():
        raise Refusal(f"{source} is not a folder; use `import SOURCE FILE...` or `import DIR`")
    elif Path(source).resolve().name in workspace.registry.sources:
        chosen = {Path(source).resolve().name: files_under(Path(source))}
    else:
        chosen = {path.name: files_under(path) for path in data_files(Path(source)) if path.is_dir()}
    unknown = [name for name in chosen if name not in workspace.registry.sources]
    chosen = {name: paths for name, paths in chosen.items() if paths and name not in unknown}
    if not chosen:
        raise Refusal(f"no file to import; a DIR needs folders named {', '.join(workspace.registry.sources)}")

    from threatres.orchestration import pipeline

    outcome = pipeline.import_files(workspace, chosen, as_of and as_of.replace(tzinfo=UTC))
    outcome.errors += [
        workspace.registry.faults.get(name, f"the folder {name} is named after no source") for name in unknown
    ]
    finish(outcome, as_json)
    say("Next: threatres resolve")


@app.command()
def replay(sources: Sources = None, as_json: AsJson = False) -> None:
    """Parse archived payloads again, with no network, and resolve."""
    from threatres.collect.store.fetches import payloads_of
    from threatres.orchestration import pipeline
    from threatres.threats.service.unification import declare_stored_sources

    workspace = open_workspace()
    declare_stored_sources(workspace)
    with workspace.connect() as db:
        names = sources or [name for name in workspace.registry.sources if payloads_of(db, name)]
    if not names:
        raise Refusal("nothing is archived yet")
    finish(pipeline.replay(workspace, names) | pipeline.resolve(workspace), as_json)


@app.command()
def payload(name: Annotated[str, typer.Argument(help="Its SHA-256, or its path as `show` gives it.")]) -> None:
    """Write the bytes of an archived reply or file to standard output."""
    if not (digest := re.fullmatch(r"(?:.*/)?([0-9a-f]{64})(?:\.gz)?", name)):
        raise Refusal("a payload is named by the 64 digits of its SHA-256, which `threatres show` gives")
    sys.stdout.buffer.write(open_workspace().archive.get(digest[1]))
