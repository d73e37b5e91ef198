"""Over random histories, a newly seen record about a supplier is told, or is a copy of one that was.

The test knows which attack each record is about, because it invented them. It uses none of the product's rules.
Set ALERT_HISTORIES to try more of them.
"""

import os
import random
from contextlib import suppress
from typing import NamedTuple

import pytest

from threatres.alerts.service.dismissals import dismiss_match, restore_match
from threatres.model.decisions import Decision, Verdict
from threatres.model.groups import INCIDENTS
from threatres.model.ids import record_id
from threatres.resolution.store import decisions
from threatres.store.database import column
from threatres_tests.alerts.scenario import SHEET, days_ago, others
from threatres_tests.builders import load, resolve

HISTORIES, STEPS = int(os.environ.get("ALERT_HISTORIES", 4)), 24
SUPPLIERS = ("Norvale Freight", "Quillon Press")
NEIGHBOURS = ("Norvale", "Norvale Freight Europe", "Quillon Press Asia", "N****** F******", "Harbin Tools")
# Far enough apart that two attacks are never one, and near enough for resolution to join them.
DAYS_BETWEEN_ATTACKS = 40


class Attack(NamedTuple):
    victim: str
    # None for a filing.
    actor: str | None
    # None for an undated claim.
    days_ago: int | None


class History:
    def __init__(self, scenario, holding, seed):
        self.scenario, self.holding, self.random = scenario, holding, random.Random(seed)
        self.attack_of, self.unchecked, self.told, self.dismissals, self.steps = {}, set(), set(), [], []

    def step(self):
        steps = {self.arrive: 8, self.decide: 4, self.dismiss: 3, self.restore: 1, self.hold: 2, self.respell: 1}
        [step] = self.random.choices(list(steps), list(steps.values()))
        self.steps.append((step.__name__, step()))
        if self.random.random() < 0.7:
            self.check()

    def arrive(self):
        pick = self.random.choice
        day = pick([None, *range(0, 6 * DAYS_BETWEEN_ATTACKS, DAYS_BETWEEN_ATTACKS)])
        actor = pick(["nightjar", "nightjar", "shrike", *([] if day is None else [None])])
        attack = Attack(pick([*SUPPLIERS, *SUPPLIERS, *SUPPLIERS, *NEIGHBOURS]), actor, day)
        if self.attack_of and self.random.random() < 0.3:
            attack = pick(list(self.attack_of.values()))
        when = "" if attack.days_ago is None else days_ago(attack.days_ago + self.random.randrange(2))
        key = str(len(self.attack_of))
        row = {"key": key, "name": pick([attack.victim, attack.victim.upper()]), "reported": when}
        row |= {"actor": attack.actor} if attack.actor else {"occurred": days_ago(attack.days_ago + 10)}
        source = pick(["index", "mirror", f"feed{key}"]) if attack.actor else "registry"
        bulk = others(25, when, attack.actor) if attack.actor and when and self.random.random() < 0.2 else []
        load(self.scenario.workspace, source, [row, *bulk], "claim" if attack.actor else "notice")
        self.attack_of[record_id(source, key)] = attack
        self.unchecked.add(record_id(source, key))
        return source, row, len(bulk)

    def decide(self):
        if len(self.attack_of) > 1:
            left, right = self.random.sample(list(self.attack_of), 2)
            kind, verdict = self.random.choice(["victim", "event"]), self.random.choice(["same", "same", "different"])
            decisions.record(self.scenario.db, INCIDENTS, [Decision(kind, Verdict(verdict), left, right, author="t")])
            return kind, verdict, self.attack_of[left], self.attack_of[right]
        return None

    def dismiss(self):
        resolve(self.scenario.workspace)
        if possible := [match for match in self.scenario.matches() if match.status == "possible"]:
            match = self.random.choice(possible)
            self.dismissals.append(dismiss_match(self.scenario.workspace, "suppliers", match.id, match.supplier).id)
            return match.victim
        return None

    def restore(self):
        with suppress(IndexError):
            restore_match(self.scenario.workspace, "suppliers", self.dismissals.pop())

    def hold(self):
        self.holding(is_held := self.random.random() < 0.6)
        if not is_held:
            resolve(self.scenario.workspace, accept=True)
        return is_held

    def respell(self):
        self.scenario.watch(SHEET.replace("Quillon Press", self.random.choice(["Quillon Press", "QUILLON PRESS Co"])))

    def check(self):
        messages = self.scenario.run()
        items = [item for message in messages for item in message.data.get("items", [message.data])]
        self.steps.append(("told", [(item["change"], item.get("victim"), item.get("date")) for item in items]))
        heard = [
            (item["change"], supplier["name"].split()[0].title(), self.attack_of[record])
            for item in items
            for supplier in item["suppliers"]
            for record in item.get("record_ids", ())
            if supplier["status"] == "hit"
        ]
        for change, supplier, attack in heard:
            is_its_own = attack.victim.startswith(supplier) and attack.victim in SUPPLIERS
            assert not (change == "new" and is_its_own and (supplier, attack) in self.told), (attack, self.steps)
        self.told |= {(supplier, attack) for _, supplier, attack in heard}
        for attack in map(self.attack_of.get, self.unchecked):
            assert attack.victim not in SUPPLIERS or self.was_told(attack), (attack, self.steps)
        self.unchecked.clear()
        hits = column(self.scenario.db, "select unnest(records)::text from watchlist_matches where status = 'hit'")
        assert {record for record, attack in self.attack_of.items() if attack.victim in SUPPLIERS} <= set(hits)

    def was_told(self, attack):
        """Under any name, since a person may have merged the supplier with a neighbour. No date means today."""
        days = {0, None} if attack.days_ago is None else {attack.days_ago}
        return any(
            attack.victim.startswith(supplier) and told.actor == attack.actor and told.days_ago in days
            for supplier, told in self.told
        )


@pytest.mark.parametrize("seed", range(HISTORIES))
def test_every_attack_on_a_supplier_is_told_once(scenario, holding, seed):
    history = History(scenario, holding, seed)
    while not any(attack.victim in SUPPLIERS for attack in history.attack_of.values()):
        history.steps.append(history.arrive())
    for _ in range(STEPS):
        history.step()
    history.check()
    assert scenario.run() == []
