"""A watchlist's suppliers: their table, each one's page, and the matches to confirm or dismiss."""

from collections import Counter
from contextlib import suppress
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from fastapi.responses import Response

from threatres.alerts.pages.alerts import alert_panel
from threatres.alerts.pages.forms import Back, Number, Page, Text, Texts
from threatres.alerts.pages.wording import watchlist_path
from threatres.alerts.rules.report import board_summary
from threatres.alerts.rules.standings import start_of_last_month
from threatres.alerts.rules.supplier_table import SupplierFilter, in_order
from threatres.alerts.service.dismissals import ChosenMatch, dismiss_matches, restore_match
from threatres.alerts.service.standings import watchlist_standing
from threatres.alerts.store import dismissals, watchlists
from threatres.model.errors import NotFound
from threatres.screening.rules.matching import HIT
from threatres.screening.rules.ties import Relation
from threatres.web.context import Analyst, CurrentWorkspace, Db
from threatres.web.rendering import redirect, render

router = APIRouter(prefix="/watchlists/{name}")
Values = Annotated[list[str] | None, Query()]
_ALERTS_SHOWN = 3


@router.get("")
def table(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    name: str,
    status: str = "",
    q: str = "",
    show: Literal["", "recent", "new"] = "",
    where: Values = None,
    column: Values = None,
    sort: str = "",
    page: Page = 1,
) -> Response:
    standing = watchlist_standing(workspace, db, name)
    since = start_of_last_month(standing.today)
    wanted = SupplierFilter(q, show == "recent", since if show == "new" else None, list(filter(None, where or ())))
    accepted = list(filter(wanted.accepts, standing.suppliers))
    return render(
        request,
        "watchlist.html",
        watchlist=watchlists.summary(db, name),
        standing=standing,
        since=since,
        summary=board_summary(standing.suppliers, since, standing.today),
        panel=alert_panel(workspace, db, standing.watchlist, 1, _ALERTS_SHOWN),
        wanted=wanted,
        status=status,
        counts=Counter(supplier.status for supplier in accepted),
        show=show,
        columns=[heading for heading in standing.headings if heading in (column or standing.usual_headings)],
        rows=in_order([supplier for supplier in accepted if status in ("", supplier.status)], sort),
        sort=sort or "-status",
        page=page,
    )


@router.get("/suppliers/{supplier}")
def show_supplier(
    request: Request,
    db: Db,
    workspace: CurrentWorkspace,
    name: str,
    supplier: str,
    relation: Relation | None = None,
    page: Page = 1,
) -> Response:
    """With `relation`, it pages through those incidents. Without, it shows the newest few of each kind."""
    standing = watchlist_standing(workspace, db, name, supplier)
    if not standing.suppliers:
        return redirect(request, watchlist_path(name), "That supplier is no longer on the list.")
    return render(
        request,
        "supplier.html",
        name=name,
        supplier=standing.suppliers[0],
        standing=standing,
        dismissals=dismissals.dismissals(db, name, supplier),
        since=start_of_last_month(standing.today),
        only=relation,
        page=page,
    )


@router.get("/matches")
def possible_matches(request: Request, db: Db, workspace: CurrentWorkspace, name: str, page: Page = 1) -> Response:
    suppliers = sorted(watchlist_standing(workspace, db, name).suppliers, key=lambda found: found.label.casefold())
    rows = [(supplier, match) for supplier in suppliers for match in supplier.matched(Relation.POSSIBLE)]
    return render(request, "watchlist_matches.html", watchlist=watchlists.summary(db, name), rows=rows, page=page)


@router.get("/dismissed")
def dismissed(request: Request, db: Db, name: str, page: Page = 1) -> Response:
    found = dismissals.dismissals(db, name)
    return render(request, "watchlist_dismissed.html", watchlist=watchlists.summary(db, name), rows=found, page=page)


@router.post("/dismiss")
def dismiss(
    request: Request,
    workspace: CurrentWorkspace,
    user: Analyst,
    name: str,
    ticked: Texts = None,
    reason: Text = "",
    back: Back = "",
) -> Response:
    """Each box holds a supplier's key, a status, and the ids of the matches that the page showed with that status."""
    boxes = (words for box in ticked or () if len(words := box.split()) > 1)
    chosen = [ChosenMatch(key, victim, status == HIT) for key, status, *victims in boxes for victim in victims]
    if made := dismiss_matches(workspace, name, chosen, user.name, reason):
        what = (
            f"{made[0].victim} is not {made[0].supplier}" if len(made) == 1 else f"{len(made):,} matches are dismissed"
        )
        notice = f"{what}. You can restore {'it' if len(made) == 1 else 'them'} under Dismissed."
    else:
        notice = "Nothing was dismissed. " + (
            "Those matches have changed or gone." if chosen else "Tick a match first."
        )
    return redirect(request, back or watchlist_path(name), notice)


@router.post("/restore")
def restore(
    request: Request, db: Db, workspace: CurrentWorkspace, user: Analyst, name: str, id: Number, back: Back = ""
) -> Response:
    watchlists.find(db, name)
    # A second click finds it already restored.
    with suppress(NotFound):
        restore_match(workspace, name, id)
    return redirect(request, back or watchlist_path(name), "The match counts again.")
