"""The research library: its works and people, one work with its authors and mentions, and adding files."""

from pathlib import Path, PureWindowsPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, UploadFile
from fastapi.responses import Response

from threatres.library.api import SearchText
from threatres.library.model.entity_types import MENTIONS
from threatres.library.service.adding import load_files
from threatres.library.store.search import entities_named, entity_title, mentioned_titles
from threatres.library.store.works import list_works, work_details
from threatres.model.errors import Refusal
from threatres.model.groups import LIBRARY
from threatres.model.ids import parse_id
from threatres.review.api import Resolves
from threatres.web.context import Admin, CurrentWorkspace, Db
from threatres.web.rendering import FormPage, Nav, redirect, render, show_mistakes_on

_PAGE_SIZE, _LAST_PAGE = 50, 10**6
_LONGEST_FILE_NAME = 255
# On a small library the resolve ends within this time, so the next page shows the new works.
_WAIT_SECONDS = 10

router = APIRouter()
NAV = Nav("Library", "/library", 70)


def _form(request: Request) -> FormPage:
    return show_mistakes_on(request, "library.html")


@router.get("/library")
def works(
    form: Annotated[FormPage, Depends(_form)],
    db: Db,
    text: SearchText = "",
    linked_to: str = "",
    page: Annotated[int, Query(ge=1, le=_LAST_PAGE)] = 1,
) -> Response:
    entity_id = parse_id(linked_to) if linked_to else None
    listing = list_works(db, text, entity_id, _PAGE_SIZE, (page - 1) * _PAGE_SIZE)
    return form(
        listing=listing,
        mentioned=mentioned_titles(db, [work.id for work in listing.works]),
        named=entities_named(db, text),
        linked_to=entity_id,
        linked_title=entity_id and entity_title(db, entity_id),
        page=page,
        page_size=_PAGE_SIZE,
    )


@router.post("/library", dependencies=[Depends(_form)])
def add(
    request: Request, workspace: CurrentWorkspace, user: Admin, resolves: Resolves, documents: list[UploadFile]
) -> Response:
    with TemporaryDirectory() as folder:
        paths = [_saved(file, Path(folder) / str(number)) for number, file in enumerate(documents)]
        errors = load_files(workspace, paths)
    if len(errors) < len(paths):
        resolves.request(LIBRARY)
        is_ready = resolves.request(MENTIONS, _WAIT_SECONDS).applied
        added = f"Added {len(paths) - len(errors)} of {len(paths)}.{'' if is_ready else ' They appear in a moment.'}"
        return redirect(request, "/library", " ".join([added, *(f"{error}." for error in errors)]))
    raise Refusal(f"nothing was added. {'; '.join(errors)}")


def _saved(file: UploadFile, folder: Path) -> Path:
    """Keeps the file's own name, which can give a work its title or its author, and none of its folders."""
    name = PureWindowsPath(file.filename or "").name
    if not name.strip(".") or not name.isprintable() or len(name.encode()) > _LONGEST_FILE_NAME:
        raise Refusal("choose a file with an ordinary name")
    path = folder / "uploads" / name
    path.parent.mkdir(parents=True)
    with path.open("wb") as saved:
        copyfileobj(file.file, saved)
    return path


@router.get("/library/{work_id}")
def work(request: Request, db: Db, work_id: str) -> Response:
    return render(request, "work.html", work=work_details(db, parse_id(work_id)))
