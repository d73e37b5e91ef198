"""The working tree must open a store and a backup that the released version made.

The released code comes from git history, and runs on this interpreter with the dependencies that are installed now.
The checks are on meaning, so that later versions are free to add migrations, fields and rules.
"""

import compileall
import fcntl
import json
import os
import subprocess
from pathlib import Path

import httpx
import pytest
from selectolax.lexbor import LexborHTMLParser

from threatres_tests.guards import released_store as story
from threatres_tests.guards.installation import CHECKOUT, Installation

RELEASED_COMMIT = "b7c3a87"


def git(*arguments, check=True):
    return subprocess.run(["git", "-C", CHECKOUT, *arguments], capture_output=True, check=check)


def extract_release(folder, *paths):
    """Write these paths of the released commit into `folder`."""
    # git exits with 1 for a commit that it lacks. Any other failure is an error, and no reason to skip.
    find_commit = ("rev-parse", "--quiet", "--verify", f"{RELEASED_COMMIT}^{{commit}}")
    if not (CHECKOUT / ".git").exists() or git(*find_commit, check=False).returncode == 1:
        pytest.skip(f"the released commit {RELEASED_COMMIT} is not in this checkout's history")
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run(["tar", "-x", "-C", folder], input=git("archive", RELEASED_COMMIT, *paths).stdout, check=True)


@pytest.fixture(scope="session")
def released(tmp_path_factory):
    """The released store's `home`, its `backup`, and what `build` returned. It is built once for all workers."""
    base = tmp_path_factory.getbasetemp()
    shared_by_workers = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    folder = shared_by_workers / "released"
    with (shared_by_workers / "released.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "built.json").exists():
            assert not (folder / "home").exists(), "another worker failed to build the released store"
            extract_release(folder / "code", "threatres", "sql", "dagster.yaml")
            # Saves each command from compiling the package again where PYTHONDONTWRITEBYTECODE is set.
            compileall.compile_dir(folder / "code", quiet=1)
            with story.Webhook() as webhook, Installation(folder / "home", folder / "code", webhook.variables) as old:
                imported = old.python("-c", "import threatres; print(threatres.__file__)").stdout.strip()
                assert Path(imported).is_relative_to(folder / "code")
                built = story.build(old, webhook, folder)
            (folder / "built.json").write_text(json.dumps(built))
    return json.loads((folder / "built.json").read_text()) | {"home": folder / "home", "backup": folder / "backup.zip"}


def test_released_migrations_are_unchanged(tmp_path):
    extract_release(tmp_path, "sql")
    released_files = {path.name: path.read_bytes() for path in (tmp_path / "sql").glob("*.sql")}
    current_files = {path.name: path.read_bytes() for path in (CHECKOUT / "sql").glob("*.sql")}
    changed = [name for name, content in released_files.items() if current_files.get(name) != content]
    assert released_files and not changed, "a released migration was edited, renamed or removed; add a new one instead"
    # Otherwise a new store and an upgraded one would apply the migrations in different orders.
    assert sorted(current_files)[: len(released_files)] == sorted(released_files), "a new migration must sort last"


def test_a_released_store_opens(released, tmp_path):
    with story.Webhook() as webhook, Installation(released["home"], variables=webhook.variables) as threatres:
        check_upgrade(threatres, webhook, released, tmp_path, with_new_settings=True)


def test_a_released_backup_restores(released, tmp_path):
    with story.Webhook() as webhook, Installation(tmp_path / "home", variables=webhook.variables) as threatres:
        threatres.json("db", "restore", released["backup"])
        check_upgrade(threatres, webhook, released, tmp_path)


def check_upgrade(threatres, webhook, released, tmp_path, with_new_settings=False):
    """Do what a user does after upgrading: look at the store, run the pipeline on new files, and replay."""
    check_nothing_is_lost(threatres, released)
    with threatres.serving() as address:
        check_answers(threatres, address, released)

        yesterday = story.days_ago(1)
        new_claims = [(name, "fogweasel", yesterday) for name in (story.NOT_YET_HIT, story.DISMISSED, story.ALIAS)]
        files = {"ransomwatch/posts.json": story.claims(*new_claims), "cyberwatch/again.json": story.press_report()}
        story.import_files(threatres, tmp_path / "files", files)
        if with_new_settings:
            check_new_settings_are_held_while_alerts_go_on(threatres, webhook)
        assert threatres.json("resolve")["published"]
        check_the_archive_was_read_again(threatres)
        assert story.victim_ids(threatres, story.ALIAS) == story.victim_ids(threatres, story.ALIASED)
        threatres.json("alert")
        check_only_the_new_hit_is_sent(webhook.messages)

        replayed = threatres.json("replay")
        assert {source for (source,) in threatres.sql("select source from observations")} <= replayed["sources"].keys()
        assert threatres.json("alert", "--dry-run")["messages"] == []

        check_nothing_is_lost(threatres, released)
        check_answers(threatres, address, released)
        check_passwords(address)


def check_new_settings_are_held_while_alerts_go_on(threatres, webhook):
    """The settings are then put back, which leaves only the release's own changes."""
    threatres.write_settings(f"{story.SETTINGS}\n[resolve]\nname_window_days = 0\n")
    assert not json.loads(threatres.run("resolve", "--json", check=False).stdout)["published"]
    threatres.json("alert")
    assert [message["type"] for message in webhook.messages] == ["incident", "operations"]
    del webhook.messages[1]
    threatres.write_settings(story.SETTINGS)


def check_the_archive_was_read_again(threatres):
    """Resolving finds the fields that the release dropped, once, and the source is none the worse for it."""
    (incident,) = threatres.json("search", "--data", "credentials", "--min-affected", 3 * 10**9)["results"]
    assert (incident["victim"], incident["affected_unit"]) == (story.DUMPED, "accounts")
    assert threatres.sql("select count(*) from parses where outdated") == [(0,)]
    health = json.loads(threatres.run("status", "--json", check=False).stdout)["sources"]["hibp"]
    # It has never been polled, so it was never fresh.
    assert (health["records"], health["problems"].keys() - {"freshness"}) == (1 + len(story.SET_ASIDE), set())


def check_nothing_is_lost(threatres, released):
    assert threatres.json("audit", "--rehash")["broken"] == []
    for kind, rows in story.kept_rows(threatres).items():
        lost = set(released["rows"][kind]) - set(rows)
        assert not lost, f"these {kind} were lost or changed: {sorted(lost)}"
    assert story.places_with_redacted_text(threatres) == []


def check_only_the_new_hit_is_sent(messages):
    """The old records that now match come in one digest, which names no old hit and no dismissed victim."""
    alert, digest = messages
    assert (alert["type"], alert["data"]["victim"]) == ("incident", story.NOT_YET_HIT)
    assert digest["title"].startswith("Digest of what new rules have changed")
    assert sorted(item["victim"] for item in digest["data"]["items"]) == list(story.SET_ASIDE)
    assert [name for name in (*story.ALERTED, story.DISMISSED) if name in json.dumps(messages)] == []


def check_answers(threatres, address, released):
    """Through the API, with the tokens that the release issued."""

    def get(path, account="ada", status=200, **parameters):
        headers = {"Authorization": f"Bearer {released['tokens'].get(account, 'unknown')}"}
        reply = client.get(path, params=parameters, headers=headers)
        assert reply.status_code == status, f"{path}: {reply.text}"
        return reply.json()

    with httpx.Client(base_url=f"{address}/api/v1", follow_redirects=True, trust_env=False, timeout=60) as client:
        get("/events", account="nobody", status=401)

        # Every id that was issued still opens, and holds its records.
        for record_id, entity_type, entity_id in map(json.loads, released["rows"]["ids"]):
            route = {"event": "events", "victim": "victims"}.get(entity_type, "entities")
            entity = get(f"/{route}/{entity_id}")
            assert entity["id"] == entity_id
            assert record_id in [observation["record_id"] for observation in entity["observations"]]

        # The decisions hold, and the id that the merge retired leads to the merged victim.
        (merged,) = story.victim_ids(threatres, *story.MERGED)
        assert [get(f"/victims/{old_id}")["id"] for old_id in released["ids_before_merge"]] == [merged, merged]
        assert len(story.victim_ids(threatres, story.UNMERGED)) == 2

        (incident,) = get("/events", q=story.OLD_HIT)["results"]
        assert set(incident["sources"]) == {"ransomwatch", "ransomfeed", "partner"}

        (revised,) = story.record_ids(threatres, story.REVISED)
        countries = [version["fields"]["country"] for version in get(f"/records/{revised}")["observations"]]
        assert countries[0] == "AT" and "DE" in countries

        (redacted,) = story.record_ids(threatres, story.REDACTED)
        versions = get(f"/records/{redacted}", descriptions=True)["observations"]
        assert {version["fields"]["description"] for version in versions} == {f"[redacted {redacted}]"}

        # The own source is still AMBER, so a GREEN account sees public records only.
        (amber,) = story.record_ids(threatres, story.AMBER_HIT)
        get(f"/records/{amber}")
        get(f"/records/{amber}", account="guest", status=404)
        get(f"/records/{redacted}", account="guest")

        matched = {match["supplier"] for match in get("/watchlists/suppliers/matches")}
        assert matched - {story.NOT_YET_HIT} == {*story.ALERTED, *story.SET_ASIDE}
        dismissals = get("/watchlists/suppliers/dismissals")
        assert [(row["supplier"], row["reason"]) for row in dismissals] == [(story.DISMISSED, "a namesake")]

        (actor,) = get("/entities", q=story.ACTOR_ALIAS)["results"]
        assert actor["title"] == story.ACTOR
        assert set(get(f"/entities/{actor['id']}")["sources"]) == {"misp_galaxy", "microsoft_actors"}
        assert get("/lookup", value=story.ADDRESS)["registered_country"]["value"] == "ZA"
        assert [work["title"] for work in get("/library/works")["works"]] == [story.WORK]


def check_passwords(address):
    """The right password is tried twice, because signing in may replace its stored hash."""
    for password, accepted in (("not the password", False), (story.PASSWORD, True), (story.PASSWORD, True)):
        with httpx.Client(base_url=address, trust_env=False, timeout=60) as browser:
            form_token = LexborHTMLParser(browser.get("/login").text).css_first("input[name=csrf]").attributes["value"]
            browser.post("/login", data={"csrf": form_token, "name": "ada", "password": password})
            assert (browser.get("/account").status_code == 200) == accepted
