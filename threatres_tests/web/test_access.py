import io
import re
import stat

import pytest

from threatres.model.access import Role, User
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres.operations.service.accounts import add_account, recognise
from threatres.operations.store import accounts
from threatres.web.app import create_app
from threatres.web.guard import LARGEST_BODY
from threatres.web.owner_secret import secret_file
from threatres_tests.web.client import routes, serving, text_of

PASSWORD = "correct horse battery"


def test_beyond_loopback_it_refuses_to_start_without_accounts(workspace):
    for options in ({"address": "192.0.2.1"}, {"names": ["intel.example"]}):
        with pytest.raises(Refusal, match="needs accounts"):
            create_app(workspace, **options)


def test_a_shared_server_stays_closed_when_its_last_account_goes(workspace, db):
    accounts.add(db, User("ada", groups=()), "00$")
    with serving(workspace, names=["intel.example"]) as client:
        accounts.remove(db, "ada")
        assert client.get("/api/v1/events", headers={"host": "intel.example"}).status_code == 401


def test_only_known_host_names_are_served(client):
    for host, status in (("localhost:8000", 200), ("[::1]:80", 200), ("localhost.example", 400), ("192.0.2.1", 400)):
        assert client.get("/", headers={"host": host}).status_code == status


def test_another_site_changes_nothing(client):
    assert client.submit("/logout").status_code == 200
    assert client.post("/logout").status_code == 403
    assert client.post("/logout", data={"csrf": "guessed"}).status_code == 403
    for name, text in (("origin", "http://localhost:9999"), ("origin", "null"), ("sec-fetch-site", "same-site")):
        assert client.post("/logout", data={"csrf": "form-token"}, headers={name: text}).status_code == 403


def test_a_body_past_the_limit_is_refused_unread(client):
    assert client.post("/login", headers={"content-length": str(LARGEST_BODY + 1)}).status_code == 413


def test_without_accounts_the_owner_signs_in_with_a_secret_that_nobody_else_can_read(client, workspace):
    file = secret_file(workspace.settings)
    secret, bearer = file.read_text(), {"authorization": f"Bearer {file.read_text()}"}
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    client.submit("/logout")
    for wrong in ("", "guessed", "é"):
        assert secret not in (page := client.get("/login", params={"token": wrong})).text and "Token" in text_of(page)
        assert client.submit("/login", password=wrong).status_code == 401
    assert client.get("/api/v1/events").status_code == 401
    assert client.get("/api/v1/events", headers=bearer).status_code == 200
    assert client.submit("/login", password=secret, next="/search").url == "http://localhost/search"
    client.become()
    assert client.get("/api/v1/events", headers=bearer).status_code == 401


@pytest.mark.parametrize("has_accounts", [True, False])
def test_every_route_needs_an_account_or_the_owners_secret(client, has_accounts):
    if has_accounts:
        client.become()
        del client.headers["authorization"]
    else:
        client.cookies.clear()
    client.follow_redirects = False
    tried = 0
    for method, path in routes("1"):
        if path not in ("/login", "/logout"):
            response = client.request(method, path)
            assert response.status_code == 401 or response.headers["location"].startswith("/login"), path
            tried += 1
    assert tried > 15


def test_a_viewer_changes_nothing(client):
    client.become("viewer")
    client.cookies.set("threatres_csrf", "form-token")
    for method, path in routes("1"):
        if method != "GET" and path not in ("/login", "/logout", "/screen", "/api/v1/screen"):
            body = {"json": {}} if path.startswith("/api/") else {"data": {"csrf": "form-token"}}
            assert client.request(method, path, **body).status_code == 403, path


def test_signing_in_and_out(client, db):
    add_account(db, User("ada", Role.ANALYST, groups=()), PASSWORD)
    assert client.get("/search?q=x").url.params["next"] == "/search?q=x"
    assert client.submit("/login", name="ada", password="wrong").status_code == 401
    assert client.submit("/login", name="ada", password=PASSWORD, next="//elsewhere.example").url == "http://localhost/"
    token = re.search(r"threatres_[\w-]{43}", text_of(client.submit("/account/tokens", role="viewer", label="ci")))[0]
    assert token not in client.get("/account").text
    assert client.submit("/account/tokens", role="viewer", label="ci").status_code == 400
    assert [(row.expires_at - row.created_at).days for row in accounts.tokens(db)] == [90]
    mistyped = client.submit("/account/password", current=PASSWORD, new=PASSWORD * 2, again=PASSWORD)
    assert "passwords differ" in mistyped.text and "API tokens" in mistyped.text
    session = client.cookies["threatres_session"]
    stored = repr(db.execute("select * from tokens, accounts").fetchall())
    assert "ada" in stored and not any(secret in stored for secret in (token, session, PASSWORD))
    assert recognise(db, token, is_session=False).role == Role.VIEWER
    assert client.submit("/account/tokens", role="admin").status_code == 400
    client.submit("/logout")
    assert recognise(db, session, is_session=True) is None
    assert client.get("/account", headers={"authorization": f"Bearer {token}"}).status_code == 403


def test_an_administrator_manages_accounts_within_their_own_access(client, db):
    def add(name, role, clearance, **more):
        return client.submit(
            "/accounts", name=name, role=role, clearance=clearance, new=PASSWORD, again=PASSWORD, **more
        )

    assert "must be an administrator" in add("ada", "viewer", "amber").text
    assert add("ada", "admin", "amber").url.path == "/login"
    client.submit("/login", name="ada", password=PASSWORD)
    assert "desk can now sign in" in text_of(add("desk", "analyst", "green"))
    assert add("spy", "viewer", "red").status_code == add("spy", "viewer", "green", groups="cti").status_code == 403
    accounts.add(db, User("chief", groups=()), "00$")
    assert client.submit("/accounts/password", name="chief", new=PASSWORD, again=PASSWORD).status_code == 403
    assert client.submit("/accounts/edit", name="chief", role="viewer", clearance="green").status_code == 403
    assert client.submit("/accounts/remove", name="ada").status_code == 400
    client.submit("/accounts/edit", name="desk", role="viewer", clearance="amber")
    assert accounts.user_named(db, "desk") == User("desk", Role.VIEWER, Tlp.AMBER, ())
    client.submit("/accounts/remove", name="desk")
    assert [account.name for account in accounts.accounts(db)] == ["ada", "chief"]


def test_accounts_and_tokens_from_the_command_line(cli, client, db, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(f"short\n{PASSWORD}\n{PASSWORD}\n"))
    assert "at least 12" in cli("account", "add", "ada").err
    assert cli("account", "add", "ada", "--role", "admin", "--group", "cti").code == 0
    assert "exists" in cli("account", "add", "ada").err
    lasting, brief = (
        cli("token", "create", "ada", *more, "--json").json
        for more in (["--role", "analyst", "--no-expiry"], ["--days", 1])
    )

    def status(issued):
        return client.get("/api/v1/events", headers={"authorization": f"Bearer {issued['token']}"}).status_code

    assert status(lasting) == status(brief) == 200
    cli("account", "edit", "ada", "--role", "viewer", "--clearance", "amber")
    assert recognise(db, lasting["token"], False) == User("ada", Role.VIEWER, "amber", ("cti",))
    db.execute("update tokens set expires_at = now() where expires_at is not null")
    assert (status(lasting), status(brief)) == (200, 401)
    cli("token", "revoke", lasting["id"])
    assert status(lasting) == 401
    assert [token["live"] for token in cli("token", "list", "--json").json] == [False, False]
    cli("account", "remove", "ada")
    assert cli("account", "list", "--json").json == []
