"""Turns a template and its values into a page."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import jinja2
from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from threatres.features import FEATURES, import_all
from threatres.model.access import Role
from threatres.web import wording
from threatres.web.guard import CSRF_COOKIE, csrf_token

# Each holds a message that the next page shows once, by the name under which templates get it.
_MESSAGE_COOKIES = {"notice": "threatres_notice", "refused": "threatres_refused"}
_LONGEST_NOTICE = 400


def _build_templates() -> jinja2.Environment:
    folders = [Path(__file__).parents[1] / feature.name / "templates" for feature in FEATURES]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(folders),
        autoescape=True,
        auto_reload=False,
        lstrip_blocks=True,
        finalize=wording.displayable,
    )
    option_labels: dict[str, str] = {}
    for module in import_all(feature.wording for feature in FEATURES):
        environment.filters.update({function.__name__: function for function in getattr(module, "FILTERS", ())})
        environment.globals.update(getattr(module, "GLOBALS", {}))
        option_labels.update(getattr(module, "OPTION_LABELS", {}))

    def on_page(message: str) -> str:
        """Replace the command-line options in a message with the labels of the matching form fields."""
        return re.sub("|".join(option_labels), lambda option: option_labels[option[0]], message)

    @jinja2.pass_context
    def source_title(context: jinja2.runtime.Context, name: str) -> str:
        return str(context["request"].state.source_titles.get(name, name))

    environment.filters |= {"on_page": on_page, "source_title": source_title}
    return environment


templates = _build_templates()


FormPage = Callable[..., HTMLResponse]
# Each group of the navigation, with the lowest `order` in it. The first has the daily pages, and no heading.
_NAV_GROUPS = (("", 0), ("Curate", 40), ("Research", 50), ("Manage", 80))


class Nav(NamedTuple):
    """A navigation entry, shown to users with at least `role`. Lower `order` comes first, and decides its group."""

    label: str
    path: str
    order: int
    role: Role = Role.VIEWER

    @property
    def group(self) -> str:
        return next(name for name, lowest in reversed(_NAV_GROUPS) if self.order >= lowest)


def render(request: Request, template: str, status: int = 200, /, **values: object) -> HTMLResponse:
    user, token = getattr(request.state, "user", None), csrf_token(request)
    messages = {name: unquote(request.cookies.get(cookie, "")) for name, cookie in _MESSAGE_COOKIES.items()}
    common = {
        "request": request,
        "user": user,
        "csrf_token": token,
        **messages,
        "navigation": [entry for entry in request.app.state.navigation if user and user.has_role(entry.role)],
        "static_version": request.app.state.static_version,
    }
    response = HTMLResponse(templates.get_template(template).render(common | values), status)
    if token != request.cookies.get(CSRF_COOKIE):
        set_cookie(request, response, CSRF_COOKIE, token)
    for name, cookie in _MESSAGE_COOKIES.items():
        if messages[name]:
            response.delete_cookie(cookie)
    return response


def show_mistakes_on(request: Request, template: str, /, **values: object) -> FormPage:
    """Have a refusal or an invalid field shown on this form's page, as `mistake`, and not on a page of its own.

    Returns a function that renders the page with further values. Call this in the route's first dependency.
    """
    request.state.form_page = form_page = partial(render, request, template, **values)
    return form_page


def redirect(request: Request, path: str, notice: str = "", mistake: str = "") -> RedirectResponse:
    """After a form: go to `path`, which shows `notice` or `mistake` once. A path off this site goes home instead."""
    local = path.startswith("/") and path[1:2] not in ("/", "\\") and path.isprintable()
    response = RedirectResponse(path if local else "/", 303)
    for name, message in (("notice", notice), ("refused", mistake)):
        if message:
            set_cookie(request, response, _MESSAGE_COOKIES[name], quote(message[:_LONGEST_NOTICE], errors="replace"))
    return response


def set_cookie(request: Request, response: Response, name: str, text: str) -> None:
    response.set_cookie(name, text, httponly=True, samesite="lax", secure=request.url.scheme == "https")
