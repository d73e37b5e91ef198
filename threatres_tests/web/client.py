"""A client for the dashboard and the API that runs them in this process."""

import re
import socket
import time
from contextlib import contextmanager
from threading import Thread

import uvicorn
from fastapi.testclient import TestClient
from selectolax.lexbor import LexborHTMLParser

from threatres.features import FEATURES, import_all
from threatres.model.access import Role, User
from threatres.model.markings import Tlp
from threatres.operations.service.accounts import issue_token
from threatres.operations.store import accounts
from threatres.review.service.resolve_queue import resolve_in_this_process
from threatres.web.app import API, create_app
from threatres.web.guard import CSRF_COOKIE
from threatres.web.owner_secret import owner_secret


class Client(TestClient):
    def submit(self, path, files=None, **fields):
        """Post a form as a page would."""
        self.cookies.set(CSRF_COOKIE, "form-token")
        return self.post(path, data={"csrf": "form-token", **fields}, files=files)

    def api(self, path, **parameters):
        response = self.get(f"/api/v1{path}", params=parameters or None)
        assert response.status_code == 200, response.text
        return response.json()

    def event(self, text, **parameters):
        """The best match for a search."""
        return self.api("/events", q=text, **parameters)["results"][0]

    def become(self, role="viewer", clearance="red", groups=()):
        """Make an account, and send its token from now on. Returns its name."""
        user = User(f"{role}-{clearance}{'-'.join(('', *groups))}", Role(role), Tlp(clearance), tuple(groups))
        with self.app.state.workspace.connect() as db:
            accounts.add(db, user, "00$no password")
            self.headers["authorization"] = f"Bearer {issue_token(db, user.name).token}"
        return user.name


@contextmanager
def serving(workspace, **options):
    with Client(create_app(workspace, **options), base_url="http://localhost") as client:
        client.app.state.resolve_queue.resolve = resolve_in_this_process
        client.get(sign_in_link(workspace), follow_redirects=False)
        yield client


def sign_in_link(workspace):
    """The path that signs a browser in as the owner."""
    return f"/login?token={owner_secret(workspace.settings)}"


def text_of(response):
    """What a reader sees in the page's main part."""
    assert response.status_code == 200, response.text
    return " ".join(LexborHTMLParser(response.text).css_first("main").text(separator=" ").split())


def routes(filler):
    """Every method and path that is served, with `filler` for each placeholder."""
    for kind, prefix in (("pages", ""), ("api", API), ("protocols", "")):
        modules = import_all(getattr(feature, kind) for feature in FEATURES)
        for route in (route for module in modules for route in module.router.routes):
            yield from ((method, re.sub(r"\{.*?\}", filler, prefix + route.path)) for method in route.methods)


@contextmanager
def listening(workspace):
    """The address of a real server on loopback, which runs in a thread."""
    app = create_app(workspace)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            while thread.is_alive() and not server.started:
                time.sleep(0.01)
            app.state.resolve_queue.resolve = resolve_in_this_process
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
