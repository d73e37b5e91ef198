import random
import re
from collections import Counter
from datetime import date

from threatres.screening.service.screen import screen
from threatres.store.database import column

SYLLABLES = ["zor", "vex", "qui", "plo", "dru", "yth", "ska", "wum", "fej", "gnu"]


def test_a_messy_sheet_of_3000_rows(shared, workspace, db, cli):
    for source in ("wa_ag", "ransomware_live"):
        assert cli("import", shared / "data/catalogues" / source).code == 0
    pick = random.Random(5)
    stated = column(db, "select distinct fields ->> 'name' from observations order by 1")
    victims = pick.sample([name for name in stated if re.fullmatch(r"[A-Z][a-z]+( [A-Z][a-z]+){1,2}", name)], 400)
    respell = (str.upper, " {}, Inc. ".format, "The {}".format, lambda name: name.lower().replace(" ", "\xa0 "))
    rows = [("victim", pick.choice(respell)(name), "") for name in victims]
    for _ in range(2500):
        name = "".join(pick.choices(SYLLABLES, k=3)).title()
        address = pick.choice(["", f"{name}@gmail.com", f"https://www.{name}.com/"])
        rows.append(("outsider", f"{name} {pick.choice(['GmbH', 'Health Services', 'Société'])}", address))
    rows += [("useless", name, "") for name in ("", "n/a", "Services", "LLC", "X") * 20]
    pick.shuffle(rows)
    text = "Supplier register;;\r\n;;\r\nKind;VENDOR NAME ;Web / e-mail\r\n" + "\r\n".join(map(";".join, rows))

    done = screen(workspace, text.encode("cp1252"), as_of=date(2023, 6, 1))
    assert [tuple(row[:3]) for row in done.rows] == rows
    found = Counter((row[0], result.status) for row, result in zip(rows, done.results, strict=True))
    assert not found["victim", "clear"] and found["victim", "hit"] > 360
    assert found["outsider", "clear"] > 0.97 * 2500 and not found["outsider", "hit"]
    assert found["useless", "unchecked"] == 100
