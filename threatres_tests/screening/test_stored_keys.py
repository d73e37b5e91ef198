"""Reading only the spellings that are looked up gives what reading them all would."""

import json
import os
from random import Random

import pytest

from threatres.incidents.service.normalize import normalize_observations
from threatres.model.decisions import Decider
from threatres.normalize.names import parse_name
from threatres.normalize.rarity import Rarity
from threatres.operations.service.redaction import redact
from threatres.screening.model import read_supplier
from threatres.screening.rules import index
from threatres.screening.rules.lookups import Lookups
from threatres.screening.rules.matching import match_suppliers
from threatres.screening.rules.spellings import FiledSpellings
from threatres.screening.service import spellings
from threatres.screening.service.matching import SupplierMatcher
from threatres.screening.store.spellings import spelling_of
from threatres.store.database import column, snapshot, value
from threatres_tests.builders import claim, load, resolve
from threatres_tests.incidents.incremental.histories import BRANDS, History
from threatres_tests.screening.test_lookups import invent_name

HISTORIES, STEPS = int(os.environ.get("RANDOM_HISTORIES", 1)), 6
NAMES = "Zephyr Kilnworks", "Ombra Yachts"


def stored_keys(db):
    return sorted((key, words or [], sorted(seqs)) for key, words, seqs in db.execute("table spelling_keys"))


def match(db, suppliers, few_suppliers, monkeypatch):
    monkeypatch.setattr(spellings, "FEW_SUPPLIERS", few_suppliers)
    lookups = {supplier: Lookups() for supplier in suppliers}
    with snapshot(db):
        found = spellings.StoredSpellings(db).match(lookups)
    return {one: ([(match.rule, sorted(match.observations)) for match in found[one]], lookups[one]) for one in found}


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_any_history_of_records_and_decisions(workspace, db, monkeypatch, seed):
    for module in (index, spellings):
        monkeypatch.setattr(module, "MOST_NAMES_COUNTED", 4)
        monkeypatch.setattr(module, "MOST_EXTENSIONS", 3)
    # As with the real limits, a word that has reached the limit is too common to be a brand.
    monkeypatch.setattr(index, "_LEAST_BITS_OF_BRAND", Rarity({"word": 3}).bits("word"))
    history, random = History(workspace, db, seed), Random(seed)
    history.start(records_per_source=20)
    resolve(workspace)
    for _ in range(STEPS):
        history.step()
        load(workspace, "titles", [claim(invent_name(random)) for _ in range(5)])
        resolve(workspace, accept=True)
        domains = [[], [], [f"{random.choice(BRANDS).lower()}.com"]]
        suppliers = {read_supplier([invent_name(random)], random.choice(domains)) for _ in range(15)}
        whole = match(db, suppliers, 0, monkeypatch)
        assert any(matches for matches, _ in whole.values())
        for supplier in suppliers:
            assert match(db, [supplier], 1, monkeypatch) == {supplier: whole[supplier]}

    kept_in_step = stored_keys(db)
    normalize_observations(workspace, again=True)
    assert stored_keys(db) == kept_in_step


def test_equal_spellings_match_in_one_order_however_they_were_read():
    both = [spelling_of(parse_name(NAMES[0]), "", observation) for observation in ("7", "8")]
    suppliers = {read_supplier([NAMES[0]]): Lookups()}
    first, second = (
        match_suppliers(suppliers, index.SpellingIndex(FiledSpellings(read))) for read in (both, both[::-1])
    )
    assert first == second and all(len(matches) == 2 for matches in first.values())


def test_a_few_suppliers_read_only_what_they_look_up(workspace, db, monkeypatch):
    load(workspace, "index", list(map(claim, NAMES)))
    resolve(workspace)
    monkeypatch.delattr(spellings, "all_spellings")
    with snapshot(db):
        supplier = read_supplier(["Zepyhr Kilnworks Ltd"])
        [finding] = SupplierMatcher(db, [supplier]).findings(supplier)
    assert finding.matched.name == "Zephyr Kilnworks"


def test_a_redaction_leaves_no_key_of_the_name_and_other_names_still_match(workspace, db, cli, tmp_path):
    posts = [{"post_title": name, "group_name": "nightjar", "discovered": "2024-03-01"} for name in NAMES]
    (saved := tmp_path / "posts.json").write_text(json.dumps(posts))
    assert cli("import", "ransomwatch", saved).code == 0
    resolve(workspace)
    record_id = value(db, "select record_id from normalized where name_key = 'zephyrkilnworks'")
    redact(workspace, record_id, ["name"], Decider("analyst", "a person's name"))
    for _ in range(2):
        assert "zephyrkilnworks" not in column(db, "select key from spelling_keys")
        with snapshot(db):
            supplier = read_supplier(["Ombra Yachts"])
            assert SupplierMatcher(db, [supplier]).findings(supplier)
        normalize_observations(workspace)
