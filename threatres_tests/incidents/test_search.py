from datetime import date

import pytest

from threatres.incidents.model.filters import EventFilter
from threatres.incidents.store.search import search_events
from threatres.incidents.store.text_search import create_text_indexes
from threatres.model.errors import Refusal
from threatres.organisations.model.listings import Listing
from threatres_tests.builders import claim, load, load_listings, resolve, resolve_with_ties

NORVALE = ["Norvale 2025", "Norvale 2024"]


def found(db, part="results", **fields):
    events = getattr(search_events(db, EventFilter(**fields), 50), part)
    return [f"{event.victim.split()[0]} {event.date.year}" for event in events]


def test_text_is_forgiving(db, incidents):
    for text in (
        *("norvale", "NORVALE  FREIGHT, Inc.", "freight norvale", "Nörvale", "NorvaleFreight"),
        *("https://www.norvalefreight.com/about", "norvalefreight[.]com", "ops@mail.norvalefreight.com"),
    ):
        assert found(db, text=text) == NORVALE, text
        assert not search_events(db, EventFilter(text), 50).approximate, text
    assert found(db, text="Tessellate Fabrics") == ["Ostrava 2023"]
    assert found(db, text="quillondental.org") == ["Quillon 2024"]
    assert found(db, text="Cold Finch") == ["Norvale 2025", "Ostrava 2023"]


def test_a_misspelling_finds_similar_names_and_says_so(db, incidents):
    for text in ("Norvael Freight", "Norvle", "Norvale Freight Worldwide"):
        assert found(db, text=text) == NORVALE, text
        assert search_events(db, EventFilter(text), 50).approximate


def test_text_that_names_nothing_finds_nothing(db, incidents):
    for text in ("Zephyr Freight", "%", "_", "\\", "'; drop table events; --", "(", "***", "no", "。"):
        assert found(db, text=text) == [], text


def test_the_exact_name_comes_first_and_short_names_match_whole_words(workspace, db):
    names = {"Halden": "2020", "Halden Marine": "2021", "Upper Halden Mills": "2022", "HM": "2020", "HM Tools": "2021"}
    load(workspace, "leakindex", [claim(name, f"{year}-03-01") for name, year in (names | {"HMX": "2022"}).items()])
    resolve(workspace)
    assert found(db, text="halden") == ["Halden 2020", "Halden 2021", "Upper 2022"]
    assert found(db, text="hm") == ["HM 2020", "HM 2021"]


def named(workspace, db, *claims):
    load(workspace, "leakindex", list(claims))
    resolve(workspace)
    return lambda text: [event.victim for event in search_events(db, EventFilter(text), 50).results]


def test_words_are_whole_and_initials_keep_their_order(workspace, db):
    names = ["K&V Tools", "Kiln and Valve", "V & K Farms", "K***** V****", "Tarn & Tarn", "Tarn Mills", "Brindle Tarn"]
    names += [
        "Change Looms",
        "Looms Exchange",
        "Halden Change-Looms",
        "Looms and Small Change",
        "changeloomsonline.com",
    ]
    search = named(workspace, db, *map(claim, names))
    assert search("K&V") == search("kv") == ["K&V Tools"]
    assert search("Tarn and Tarn") == ["Tarn & Tarn"]
    assert search("Change Looms") == [
        "Change Looms",
        "Halden Change-Looms",
        "Looms and Small Change",
        "changeloomsonline.com",
    ]
    assert search("Q&Z") == []


def test_a_domain_finds_the_incidents_whose_records_give_none(workspace, db):
    search = named(
        workspace,
        db,
        claim("Norvale Hotels", "2022-02-02"),
        claim("Norvale Dental", "2023-02-02", domain="brightsmiles.org"),
        claim("Norvalex", "2023-05-05"),
        claim("norvale.com", "2019-01-01"),
        claim("K&V", "2021-01-01"),
    )
    assert search("norvale.com") == ["norvale.com", "Norvale Hotels"]
    assert search("kv.com") == ["K&V"]


def test_a_domain_finds_the_organisation_that_a_list_gives_it(workspace, db):
    load(workspace, "leakindex", [claim("University of Halden")])
    load_listings(workspace, "ror", {"halden": Listing("University of Halden", websites=["uhd.edu"])})
    resolve_with_ties(workspace)
    assert found(db, text="registrar@uhd.edu") == ["University 2024"]


def test_a_mention_comes_before_a_name_that_only_starts_with_the_letters(workspace, db):
    search = named(workspace, db, claim("gridviewfarms.com"), claim("Tarn Museum", description="It used GridView."))
    assert search("GridView") == ["Tarn Museum", "gridviewfarms.com"]


def test_organisations_whose_records_only_contain_the_text_are_listed_apart(db, incidents):
    for _ in range(2):
        assert found(db, "text_matches", text="Norvale Freight") == ["Quillon 2024"]
        assert search_events(db, EventFilter("Norvale Freight"), 50).total == 2
        assert found(db, "text_matches", text="Norvale Freight", country=("DE",)) == []
        assert found(db, "text_matches", text="orval") == []
        create_text_indexes(db)


def test_a_vendor_named_in_a_title_is_a_text_match(workspace, db):
    names = ("Halden School (Norvale)", "Quillon Dental on behalf of Norvale", "Norvale")
    load(
        workspace,
        "registry",
        [{"name": name, "reported": f"202{3 - number}-01-05"} for number, name in enumerate(names)],
        "notice",
    )
    resolve(workspace)
    assert found(db, text="norvale") == ["Norvale 2021"]
    assert found(db, "text_matches", text="norvale") == ["Halden 2023", "Quillon 2022"]


def test_each_filter(db, incidents):
    assert found(db, actor=("NightJar",)) == ["Quillon 2024", "Norvale 2024"]
    assert found(db, source=("registry",)) == found(db, kind=("notice",)) == ["Norvale 2024", "Brindle 2022"]
    assert found(db, country=("Czechia", "us")) == ["Ostrava 2023", "Brindle 2022"]
    assert found(db, sector=("Transportation & storage",)) == ["Norvale 2025", "Norvale 2024"]
    assert found(db, confidence=("high",)) == ["Norvale 2024"]
    assert found(db, repeat_victim=True) == ["Norvale 2025"]
    assert found(db, text="norvale", repeat_victim=False) == ["Norvale 2024"]
    assert found(db, since=date(2024, 5, 10), until=date(2024, 5, 10)) == ["Quillon 2024"]


def test_a_partial_date_matches_any_of_its_days(db, incidents):
    assert found(db, since=date(2022, 12, 31), until=date(2023, 7, 1)) == ["Ostrava 2023", "Brindle 2022"]
    assert found(db, since=date(2023, 7, 31), until=date(2023, 12, 31)) == ["Ostrava 2023"]
    assert found(db, since=date(2023, 8, 1), until=date(2023, 12, 31)) == []


def test_a_value_that_can_match_nothing_is_refused(db, incidents):
    for fields, cause in (
        ({"source": ("regsitry",)}, "choose from .*registry.*did you mean registry"),
        ({"country": ("Atlantis",)}, "no country"),
        ({"sector": ("Helth",)}, "no sector 'Helth'.*Transport"),
        ({"kind": ("rumour",)}, "no kind"),
        ({"since": date(2025, 1, 1), "until": date(2024, 1, 1)}, "before it starts"),
        ({"text": "x" * 201}, "longer than"),
    ):
        with pytest.raises(Refusal, match=cause):
            found(db, **fields)


def test_paging_gives_every_event_once_while_others_arrive(workspace, db):
    days = ["2024-03-01", "2024-03-01", "2024-03-02", ""]
    load(workspace, "leakindex", [claim(f"Halden {1000 + number}", days[number % 4]) for number in range(11)])
    resolve(workspace)
    whole = [event.id for event in search_events(db, EventFilter(), 50).results]
    page = search_events(db, EventFilter(), 2)
    load(workspace, "leakindex", [claim("Latecomer Mills", "2025-01-01")])
    resolve(workspace)
    seen = page.results
    while page.next_cursor:
        page = search_events(db, EventFilter(), 2, page.next_cursor)
        seen += page.results
    assert [event.id for event in seen] == whole
    assert (len(whole), page.total) == (11, 12)
    with pytest.raises(Refusal, match="cursor"):
        search_events(db, EventFilter(), 2, "bm90IGEgY3Vyc29y")


def test_the_command_line_searches_and_shows(cli, incidents):
    assert "Others that only mention it" in cli("search", "norvale").out
    assert "2023-07 " in cli("search", "--country", "CZ").out
    assert "The first 1 of 5" in cli("search", "--limit", 1).out
    assert "YYYY-MM-DD" in cli("search", "--since", "03/04/2024").err
    [event] = cli("search", "--actor", "nightjar", "--kind", "notice", "--json").json["results"]
    shown = cli("show", event["id"]).out
    assert "Norvale Freight GmbH" in shown and "placed by" in shown
    assert "hunter2" not in cli("show", cli("search", "quillon", "--json").json["results"][0]["id"]).out
    assert cli("show", "norvale").err.startswith("threatres: 'norvale' is not an id")
