import pytest

from threatres.model.records import Report
from threatres.normalize.actors import are_related_actors, canonical_actor, named_actors
from threatres.normalize.domains import own_domain, registrable_domain
from threatres.normalize.names import name_key, parse_name
from threatres.normalize.places import country_code, region_code
from threatres.normalize.reports import normalize


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("Acme Industries, Inc.", "ACME INDUSTRIES LIMITED"),
        ("Müller", "Muller"),
        ("Ｎｏｒｖａｌｅ Straße", "norvale strasse"),
        ("www.norvale.com", "https://Norvale.com/"),
        ("Norvale & Sons Co.", "The Norvale and Sons Company"),
        ("St. Orrin's Hosp.", "Saint Orrins Hospital"),
        ("Norvale &amp; Brück", "Norvale & BrÃ¼ck"),
        *(
            ("Norvale", f"Norvale {form}")
            for form in ("Inc", "L.L.C.", "Ltd", "GmbH", "B.V.", "plc", "S.r.l.", "Pty Ltd")
        ),
    ],
)
def test_spellings_that_share_a_key(left, right):
    assert name_key(left) == name_key(right)


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("東京 Steel", "大阪 Steel"),
        ("Norvale Co", "Norvale"),
        ("Norvale Group", "Norvale"),
        ("Norvale SA", "Norvale"),
        ("District 51", "District 15"),
        ("Norvale (Canada)", "Norvale"),
        ("NorCorp", "Nor"),
        ("Supplemental Income Plan", "Income Plan"),
    ],
)
def test_spellings_that_do_not(left, right):
    assert name_key(left) != name_key(right)


@pytest.mark.parametrize(
    ("title", "follow_up"),
    [
        ("NorvaleFreightInc", False),
        ("NorvaleFreightInc‐DataBreach", False),
        ("Norvale Freight‐DataBreach", False),
        ("Norvale Freight, Inc., 12 Harbor Street, Suite 4, Dover, NH 03820", False),
        ("NORVALE FREIGHT - HACKED AND MORE THEN 80GB DATA LEAKED", False),
        ("Norvale Freight Data Leak", False),
        ("Norvale Freight<br />", False),
        ("Norvale Freight <www.norvale.com>", False),
        ("Norvale Freight and its affiliates", False),
        ("[DISCLOSED]Norvale Freight", True),
        ("Norvale Freight. Part 2.", True),
        ("Norvale Freight PART2", True),
        ("Norvale Freight - Full Leak", True),
        ("Norvale Freight (Supplemental)", True),
        ("Norvale Freight\\$37.2M\\Canada\\676GB\\100% DISCLOSED", True),
    ],
)
def test_what_is_packed_around_a_name_comes_off(title, follow_up):
    name = parse_name(title)
    assert (name.key, name.follow_up) == ("norvalefreight", follow_up)


@pytest.mark.parametrize(
    ("title", "alias"),
    [
        ("Norvale Freight LLC d/b/a Swift Crate", "swiftcrate"),
        ("Norvale Freight (f/k/a Swift Crate, Inc.)", "swiftcrate"),
        ("NorvaleFreightLLCdbaSwiftCrate", "swiftcrate"),
        ("Norvale Freight (“NVF”)", "nvf"),
    ],
)
def test_aliases(title, alias):
    assert (parse_name(title).key, parse_name(title).aliases) == ("norvalefreight", (alias,))


def test_a_party_or_a_vendor_is_no_alias():
    name = parse_name("Norvale Freight (Quillsoft) on behalf of Tarn Dental, LLC")
    assert (name.key, name.aliases, name.remarks, name.parties) == (
        "norvalefreight",
        (),
        ("quillsoft",),
        ("tarndental",),
    )


@pytest.mark.parametrize("title", ["N****** F******", "No****le", "*****", "N?rv??? & ????t", "n*****e.com"])
def test_masks(title):
    assert parse_name(title).masked
    assert not normalize(Report("1", "s", "claim", title)).domain


@pytest.mark.parametrize("title", ["Norvale*", "Who is Norvale?", "N*Trade", "Multiple Sclerosis Aid", "Tarn Devices"])
def test_real_names_that_look_like_none(title):
    name = parse_name(title)
    assert not (name.masked or name.placeholder or name.descriptive)


@pytest.mark.parametrize(
    ("text", "domain"),
    [
        ("https://Shop.Norvale.co.uk/a?b", "norvale.co.uk"),
        ("norvale.github.io", "norvale.github.io"),
        ("xn--mller-kva.de", "müller.de"),
        *((junk, "") for junk in ("example.com", "n/a", "-", "co.uk", "Company url", "norvale.local", "abcdef.onion")),
    ],
)
def test_domains(text, domain):
    assert registrable_domain(text) == domain


def test_a_shared_domain_is_only_its_providers():
    assert own_domain("www.zoominfo.com/c/norvale", "norvale") == own_domain("gmail.com", "norvale") == ""
    assert own_domain("dropbox.com", name_key("Dropbox, Inc.")) == "dropbox.com"


def test_a_title_gives_the_domain_unless_it_is_cut_or_a_page_on_a_shared_host():
    titles = ["http://www.norvale.com/", "Norvale <norvale.com>", "norvale.co...", "facebook.com/norvale"]
    assert [normalize(Report("1", "s", "claim", title)).domain for title in titles] == ["norvale.com"] * 2 + [""] * 2


@pytest.mark.parametrize(
    ("kind", "dates", "expected"),
    [
        ("claim", {"reported": "2024-03-04T10:11:12", "occurred": "2024-01-01"}, ("second", "posting")),
        ("notice", {"reported": "2024-03-04", "occurred": "2024-01"}, ("month", "breach")),
        ("notice", {"reported": "2024-03-04", "discovered": "2024-01-05"}, ("day", "discovery")),
        ("notice", {"reported": "2024-03-04", "occurred": "2025-01"}, ("day", "notice")),
        ("notice", {"reported": "2024", "occurred": "1971-01-01"}, ("year", "notice")),
    ],
)
def test_dates_keep_their_precision_and_meaning(kind, dates, expected):
    record = normalize(Report("1", "s", kind, "Norvale", **dates))
    assert (record.date.precision, record.date_meaning) == expected


@pytest.mark.parametrize(
    "spellings",
    [
        ("lockbit", "lockbit2", "LockBit 3.0", "lockbit3_fs", "LockBit ransomware"),
        ("alphv", "BlackCat", "ALPHV AKA BlackCat"),
        ("nightjar", "Night Jar", "Nightjar 2.0", "The Nightjar Group", "nightjarteam"),
        ("", "?", "Unknown", "null", "Multiple threat actors", "Nightjar?", "Nightjar or Moorhen"),
    ],
)
def test_spellings_and_versions_are_one_actor(spellings):
    assert set(map(canonical_actor, spellings)) == {spellings[0]}


@pytest.mark.parametrize(
    "cell",
    [
        "Nightjar with Moorhen AKA UNC12",
        "Nightjar, Moorhen, and UNC12",
        "Nightjar (a.k.a. Moorhen/UNC12).",
        "The Nightjar Group & Moorhen 2.0 (also known as UNC12) (linked to Ruritania?)",
    ],
)
def test_a_cell_can_name_several_actors(cell):
    assert named_actors(cell) == ("nightjar", "moorhen", "unc12")
    assert canonical_actor(cell) == "nightjar"


@pytest.mark.parametrize("address", ["abcdefgh.onion", "http://abcdefgh.onion/posts", "(ABCDEFGH[.]onion)"])
def test_a_hidden_service_is_no_part_of_an_actor(address):
    assert named_actors(f"Nightjar {address}") == ("nightjar",)
    assert named_actors(address) == ()


def test_numbers_and_rebrands_are_other_actors():
    assert canonical_actor("APT28") != canonical_actor("APT29")
    assert canonical_actor("babuk2") != canonical_actor("babuk")
    assert are_related_actors("royal", "blacksuit")
    assert not are_related_actors("royal", "nightjar")


def test_places():
    assert [country_code(text) for text in ("usa", "UK", "France", ">1")] == ["US", "GB", "FR", ""]
    assert {region_code(text) for text in ("tx", "US-TX", "Texas")} == {"TX"}
