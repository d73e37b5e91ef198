"""Judges on a loopback server, over a real review queue."""

import json
import re

import pytest

from threatres.alerts.service.watchlists import import_watchlist
from threatres.model.decisions import Decider, Decision, Tier, Verdict
from threatres.model.errors import Refusal
from threatres.model.groups import ACTORS
from threatres.model.markings import Tlp
from threatres.orchestration.graph import build_definitions
from threatres.resolution.service.resolve import resolve_group
from threatres.resolution.store.decisions import decisions_in_force, record
from threatres.review.judges.service import apply_verdicts, ask_about_queue, calibrate
from threatres.review.service.decide import undo
from threatres.review.store import review_queue
from threatres.store.database import column, value
from threatres_tests.builders import load, resolve
from threatres_tests.loopback import Reply
from threatres_tests.review.judges.helpers import completion, look_alikes, says
from threatres_tests.web.client import serving, text_of


def victims(db):
    return value(db, "select count(*) from entities where type = 'victim'")


def sent(loopback, judge):
    return [request.body.decode() for request in loopback.requests if request.path.startswith(f"/{judge}/")]


def decide_as_a_person(db, name, verdict):
    records = column(db, "select record_id from observations where fields ->> 'name' = %s", [name])
    record(db, "incidents", [Decision("victim", verdict, *records, author="analyst")])


def test_judges_are_off_by_default(workspace, cli):
    assert not [key for key in build_definitions(workspace).resolve_all_asset_keys() if "judge" in key.path[-1]]
    assert "[judges.NAME]" in cli("judges", "run").err
    with serving(workspace) as client:
        assert "Judges are off" in text_of(client.get("/judges"))


def test_a_dry_run_decides_nothing_and_apply_records_what_it_showed(queue, panel, loopback, cli, db):
    panel(box="local", cloud="hosted")
    loopback.route("/box", says(harrowgate="same", quillon="same"))
    loopback.route("/cloud", says(harrowgate="same", quillon="different"))
    assert "dry run" in cli("judges", "apply").err
    shown = cli("judges", "run", "--json").json
    assert (shown["would_apply"], shown["for_a_person"]) == ({"same": 1}, {"the judges disagree": 1})
    assert (decisions_in_force(db), victims(db)) == ([], 4)

    assert cli("judges", "apply").code == 0
    (made,) = decisions_in_force(db)
    assert (made.verdict, made.tier, made.author) == (Verdict.SAME, Tier.LOCAL_MODEL, "box + cloud")
    assert (victims(db), len(loopback.requests)) == (3, 4)
    assert [question.dispute for question in review_queue.queue(db)] == [
        "the judges disagree (box: same; cloud: different)"
    ]


def test_a_verdict_that_a_person_undid_is_not_applied_again(queue, panel, loopback, db):
    workspace = panel(box="local", cloud="hosted")
    loopback.route("/", says(harrowgate="same"))
    ask_about_queue(workspace, 10)
    apply_verdicts(workspace)
    undo(db, review_queue.history(db)[0].id, Decider("analyst"))
    assert ask_about_queue(workspace, 10).would_apply == {}
    assert apply_verdicts(workspace).decisions_recorded == 0


def test_a_verdict_never_overrules_a_person(queue, panel, loopback, db):
    workspace = panel(box="local", cloud="hosted")
    loopback.route("/", says(harrowgate="junk_a", quillon="same"))
    ask_about_queue(workspace, 10)
    for record_id in column(db, "select record_id from observations where fields ->> 'name' = 'Harrowgate Mills'"):
        record(
            db,
            "incidents",
            [Decision("victim", Verdict.ALIAS, record_id, None, f"Mills {record_id}", author="analyst")],
        )
    applied = apply_verdicts(workspace)
    assert (applied.by_verdict, applied.outranked) == ({"same": 1}, 1)


def test_an_unknown_type_is_refused(queue, panel):
    with pytest.raises(Refusal, match=r"choose from .*victim"):
        ask_about_queue(panel(box="local", cloud="hosted"), 10, ["victims"])


def test_junk_is_dropped_only_when_both_say_so(queue, panel, loopback, db):
    workspace = panel(one="hosted", two="hosted")
    loopback.route("/one", says(harrowgate="junk_a", quillon="junk_a"))
    loopback.route("/two", says(harrowgate="junk_a", quillon="different"))
    ask_about_queue(workspace, 10)
    apply_verdicts(workspace)
    resolve(workspace)
    dropped = column(db, "select fields ->> 'name' from skips join observations on seq = observation")
    assert (dropped, [made.tier for made in decisions_in_force(db)]) == (["Harrowgate Mills"], [Tier.HOSTED_MODEL])


def test_a_malformed_answer_goes_to_a_person(queue, panel, loopback):
    workspace = panel(box="local", cloud="hosted")
    loopback.route("/box", completion("same"))
    loopback.route("/cloud", completion("I would say same"), Reply(status=400))
    assert ask_about_queue(workspace, 10).for_a_person == {"a malformed answer": 2}
    assert apply_verdicts(workspace).decisions_recorded == 0


def test_an_interrupted_run_keeps_its_answers_and_none_is_asked_twice(queue, panel, loopback):
    workspace = panel(box="local", cloud="hosted")
    loopback.route("/box", completion("same"), Reply(status=401), completion("same"))
    loopback.route("/cloud", completion("same"))
    with pytest.raises(Refusal, match="box answered HTTP 401"):
        ask_about_queue(workspace, 10)
    assert [ask_about_queue(workspace, 10).questions_asked for _ in range(2)] == [1, 0]


def test_answers_lapse_when_the_judge_changes(queue, panel, loopback):
    loopback.route("/", completion("same"))
    ask_about_queue(panel(box="local", cloud="hosted"), 10)
    changed = panel("parameters = {temperature = 1}", box="local", cloud="hosted")
    assert apply_verdicts(changed).decisions_recorded == 0
    assert ask_about_queue(changed, 1).questions_asked == 2


def test_answers_stored_under_the_temperature_of_the_first_release_stand(queue, panel, loopback):
    loopback.route("/", completion("same"))
    assert ask_about_queue(panel("parameters = {temperature = 0}", box="local", cloud="hosted"), 10).questions_asked
    assert ask_about_queue(panel(box="local", cloud="hosted"), 10).questions_asked == 0


def test_one_model_cannot_agree_with_itself(workspace, configure):
    table = 'url = "http://127.0.0.1/v1"\nmodel = "m"\nruns = "local"\n'
    with pytest.raises(Refusal, match="one model at one url"):
        ask_about_queue(configure(f"[judges.a]\n{table}[judges.b]\n{table}"), 1)


def test_an_admin_asks_and_applies_on_the_page_and_an_old_tab_does_neither(queue, panel, loopback, db):
    loopback.route("/", completion("same"))
    with serving(panel(box="local", shed="local")) as client:

        def press(step, page):
            return client.submit("/judges", step=step, shown=re.search(r'name="shown" value="(\w+)', page.text)[1])

        old_tab = client.get("/judges")
        assert "no human decision" in text_of(press("calibrate", old_tab))
        asked = press("ask", old_tab)
        assert "Apply 2 verdicts" in text_of(asked)
        assert "results changed" in text_of(press("apply", old_tab)) and not decisions_in_force(db, "incidents")
        assert "Recorded 2 verdicts" in text_of(press("apply", asked))
        client.become("admin", "amber")
        assert press("ask", asked).status_code == 403
    assert victims(db) == 2


def test_a_hosted_judge_sees_nothing_above_clear(queue, panel, loopback, workspace):
    first, second = look_alikes("Brindle Weavers")
    load(workspace, "index", [first | {"description": "hunter2"}])
    load(workspace, "partner", [second], tlp=Tlp.GREEN)
    resolve(workspace)
    loopback.route("/", completion("same"))
    assert ask_about_queue(panel(box="local", cloud="hosted"), 10).cases_heard == 2
    workspace = panel(box="local", shed="local", cloud="hosted")
    assert ask_about_queue(workspace, 10).would_apply == {"same": 3}
    assert ["Brindle" in str(sent(loopback, judge)) for judge in ("box", "cloud")] == [True, False]
    assert "hunter2" not in str(loopback.requests)
    with serving(workspace) as client:
        assert "Brindle" in text_of(client.get("/judges"))
        client.become("viewer", "clear")
        assert "Brindle" not in text_of(client.get("/judges"))
        assert client.api("/judges/verdicts")["would_apply"] == {"same": 2}


@pytest.mark.parametrize("watched", ["Harrowgate Mills", "Quillon Clinic"])
def test_a_watchlist_changes_nothing_that_a_hosted_judge_receives(queue, panel, loopback, db, watched):
    workspace = panel(box="local", cloud="hosted")
    loopback.route("/", completion("unsure"))
    ask_about_queue(workspace, 10)
    db.execute("delete from judge_answers")
    assert import_watchlist(workspace, "suppliers", f"name\n{watched}\n".encode()).suppliers == 1
    assert value(db, "select count(*) from watchlist_matches")
    ask_about_queue(workspace, 10)
    assert sent(loopback, "cloud")[:2] == sent(loopback, "cloud")[2:]


def test_calibration_scores_each_judge_and_the_pair(queue, panel, loopback, cli, db):
    workspace = panel(box="local", cloud="hosted")
    with pytest.raises(Refusal, match="no human decision"):
        calibrate(workspace, 10)
    decide_as_a_person(db, "Harrowgate Mills", Verdict.SAME)
    decide_as_a_person(db, "Quillon Clinic", Verdict.DIFFERENT)
    loopback.route("/box", completion("same"))
    loopback.route("/cloud", says(harrowgate="same", quillon="different"))
    scores = cli("judges", "calibrate", "--json").json["scores"]
    assert [(score["judge"], score["right"], score["false_merges"], score["review_percent"]) for score in scores] == [
        ("box", 1, 1, 0),
        ("cloud", 2, 0, 0),
        ("together", 1, 0, 50),
    ]
    assert "analyst" not in json.dumps(sent(loopback, "cloud"))
    with serving(workspace) as client:
        assert client.api("/judges/calibration") == scores


def test_calibration_shows_a_hosted_judge_no_watched_victim(queue, panel, loopback, db):
    workspace = panel(box="local", cloud="hosted")
    import_watchlist(workspace, "suppliers", b"name\nQuillon Clinic\n")
    decide_as_a_person(db, "Harrowgate Mills", Verdict.SAME)
    decide_as_a_person(db, "Quillon Clinic", Verdict.DIFFERENT)
    loopback.route("/", completion("same"))
    assert [score.cases for score in calibrate(workspace, 10).scores] == [2, 1, 1]
    assert "Quillon" not in str(sent(loopback, "cloud"))


def test_threat_actors_are_judged_too_and_a_record_keeps_its_own_marking(workspace, panel, loopback, db):
    def actor(name, alias, **fields):
        return {"type": "threat-actor", "name": name, "aliases": [alias], **fields}

    terms = {"kind": "reference", "group": ACTORS}
    pairs = [actor("Amber Heron", "Marsh Crew"), actor("Slate Egret", "Marsh Crew")]
    marked = [actor("Rust Vole", "Burrow Team", tlp="red"), actor("Pale Shrew", "Burrow Team")]
    load(workspace, "galaxy", [*pairs, *marked], **terms)
    load(workspace, "vendor", [actor("Tall Wader", "Marsh Crew")], **terms)
    load(workspace, "analysts", [actor("Field Mouse", "Burrow Team")], **terms)
    resolve_group(workspace, ACTORS)
    loopback.route("/", completion("different"))
    workspace = panel(box="local", shed="local", cloud="hosted")
    asked = ask_about_queue(workspace, 20, ["threat-actor"]).cases_heard
    assert ["Rust Vole" in str(sent(loopback, judge)) for judge in ("box", "cloud")] == [True, False]
    assert "Marsh Crew" in str(sent(loopback, "cloud"))
    assert apply_verdicts(workspace).by_verdict == {"different": asked}
    assert (len(decisions_in_force(db, ACTORS)), review_queue.queue(db)) == (asked, [])
