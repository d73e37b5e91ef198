import pytest

from threatres.infrastructure.service.lookup import look_up
from threatres.infrastructure.service.relations import link_victims
from threatres.infrastructure.store.inputs import domain_entities, sighted_addresses
from threatres.model.access import User
from threatres.model.markings import Tlp
from threatres.resolution.service.audit import audit_lineage
from threatres.store.clearance import reading_as
from threatres.store.database import column
from threatres_tests import builders
from threatres_tests.infrastructure.files import arin_list, delegations, rdap_network, warning_list
from threatres_tests.infrastructure.helpers import resolve, sight, take
from threatres_tests.web.client import serving, text_of

ALLOCATED = "KE|ipv4|192.0.2.0|192|20100304|allocated|F1"


def answers(found):
    return {name: (answer.value, answer.source, answer.strength) for name, answer in found.answers.items()}


@pytest.fixture
def registered(workspace):
    take(workspace, "rir", delegations(ALLOCATED, "KE|asn|64501|1|20100304|allocated|F1"))
    take(workspace, "asn_names", "64500 CARRIER-AS Tern Transit BV, NL\n64501 LARK-AS Larkfield Mills Ltd, UG\n")
    take(workspace, "asn_names", arin_list(("64490-64500", "BLOCK", "TERN1-ARIN (Abuse)")))
    take(workspace, "ip_to_asn", "192.0.2.0,192.0.2.255,64500,Tern Transit B.V.\n")
    resolve(workspace)


def test_from_an_address_to_its_holder(registered, workspace, db):
    found = look_up(db, "192.0.2[.]130")
    assert answers(found) == {
        "network": ("192.0.2.0-192.0.2.191", "rir", "strong"),
        "asn": ("AS64500", "ip_to_asn", "medium"),
        "holder": ("Larkfield Mills Ltd", "asn_names", "medium"),
        "operator": ("Tern Transit BV", "asn_names", "strong"),
        "abuse_contact": ("TERN1-ARIN", "asn_names", "weak"),
        "registered_country": ("KE", "rir", "strong"),
        "operating_country": ("NL", "asn_names", "medium"),
    }
    assert [(side.role, side.value) for side in found.conflicts[0].claims] == [
        ("registered", "KE"),
        ("operating", "NL"),
    ]
    assert answers(look_up(db, "192.0.2.192"))["holder"] == ("Tern Transit BV", "asn_names", "weak")
    assert not look_up(db, "192.0.3.0").found

    (conflict,) = look_up(db, "64501").conflicts
    assert {(side.source, side.value) for side in conflict.claims} == {("rir", "KE"), ("asn_names", "UG")}
    assert look_up(db, "64501") == look_up(db, "as64501")

    take(workspace, "rdap", rdap_network("192.0.2.128", "192.0.2.143", holder="Plover Print"))
    found = look_up(db, "192.0.2.130")
    assert answers(found)["holder"] == ("Plover Print", "rdap", "strong")
    assert answers(found)["abuse_contact"] == ("abuse@larkfield.example", "rdap", "strong")
    assert "not resolved" in found.notes[0]
    resolve(workspace)
    assert not look_up(db, "192.0.2.130").notes
    assert audit_lineage(workspace).violations == 0


def test_a_holder_is_named_before_any_resolve(workspace, db):
    take(workspace, "rir", delegations(ALLOCATED, "KE|asn|64501|1|20100304|allocated|F1"))
    take(workspace, "asn_names", "64501 LARK-AS Larkfield Mills Ltd, UG\n")
    assert look_up(db, "192.0.2.130").holder.value == "Larkfield Mills Ltd"


def test_an_older_file_imported_later_is_history(workspace, db):
    take(workspace, "rir", delegations(ALLOCATED))
    older = ("KE|ipv4|192.0.2.0|192|20100304|allocated|F0", "ZZ|ipv4|192.0.2.0|8||reserved|")
    take(workspace, "rir", delegations(*older, day="20230105"))
    resolve(workspace)
    found = look_up(db, "192.0.2.1")
    assert (found.network.value, found.holder.value) == ("192.0.2.0-192.0.2.191", "afrinic:F1")
    assert [(entry.last_seen.year, entry.current) for entry in found.history] == [
        (2024, True),
        (2023, False),
        (2023, False),
    ]


def test_a_withdrawn_route_gives_no_asn(workspace, db):
    take(workspace, "ip_to_asn", "2001:db8::\t2001:db8::ff\t64500\tNL\tTERN\n", as_of=2023)
    assert look_up(db, "2001:0DB8:0:0::1").asn.value == "AS64500"
    take(workspace, "ip_to_asn", "2001:db8::\t2001:db8::ffff\t0\tNone\tNot routed\n", as_of=2024)
    assert look_up(db, "2001:db8::1").asn is None


def test_a_contact_becomes_a_catch_all_past_100_entities(workspace, db):
    def linked():
        resolve(workspace)
        return len(column(db, "select id from links where type = 'abuse_contact'"))

    take(workspace, "asn_names", arin_list(*((str(64512 + offset), "X", "DESK-ARIN (Abuse)") for offset in range(100))))
    assert (linked(), look_up(db, "AS64512").abuse_contact.strength) == (100, "medium")
    take(workspace, "asn_names", arin_list(("64700", "X", "DESK-ARIN (Abuse)")))
    assert (linked(), look_up(db, "AS64512").abuse_contact.basis) == (0, "a catch-all: 101 entities give this contact")
    with reading_as(db, User("reader", clearance=Tlp.GREEN)):
        assert look_up(db, "AS64512").abuse_contact.strength == "weak"


def test_a_holder_links_to_a_victim_of_its_name_unless_the_countries_differ(registered, workspace, db):
    claims = [builders.claim("LARKFIELD MILLS", country="KE"), builders.claim("Tern Transit", country="JP")]
    builders.load(workspace, "one", claims)
    builders.resolve(workspace)
    assert link_victims(workspace).figures == {"links": 1, "victims": 1}
    (victim,) = look_up(db, "192.0.2.1").victims
    assert (victim.title.lower(), victim.confidence) == ("larkfield mills", 0.8)
    assert audit_lineage(workspace).violations == 0


def test_a_victims_domain_shows_the_victim_without_any_registry(workspace, db, cli):
    own = builders.claim("Norvale Freight", domain="norvalefreight.com")
    builders.load(workspace, "one", [own, builders.claim("Quillon Dental")])
    builders.load(workspace, "paid", [builders.claim("Sable Hush", domain="hush-group.com")], tlp=Tlp.AMBER)
    builders.resolve(workspace)

    def victims(text):
        return [(victim.title, victim.confidence) for victim in look_up(db, text).victims]

    assert victims("https://mail.norvalefreight[.]com/x") == [("Norvale Freight", 0.95)]
    assert (victims("quillondental.org"), victims("norvalefreight.org")) == (
        [("Quillon Dental", 0.5)],
        [("Norvale Freight", 0.25)],
    )
    assert "Norvale Freight" in cli("lookup", "norvalefreight.com").out
    with serving(workspace) as client:
        assert "Known victim Norvale Freight 1 incident" in text_of(client.get("/lookup?value=norvalefreight.com"))
        assert "Possibly a known victim Quillon" in text_of(client.get("/lookup?value=quillondental.org"))
        assert "Sable Hush" in text_of(client.get("/lookup?value=hush-group.com"))
        assert "asking registries is off" in client.submit("/lookup", value="192.0.2.1").text.lower()
        client.become("viewer", "green")
        assert "No victim is known" in text_of(client.get("/lookup?value=hush-group.com"))


def test_a_listing_is_not_a_sighting_and_sightings_need_clearance(workspace, db):
    take(workspace, "ipsum", "192.0.2.1\t4\n192.0.2.2\t3\n")
    take(workspace, "known_benign", warning_list("Scanners", "192.0.2.0/30", "short.example"))
    sight(workspace, ["192.0.2.1"])
    found = look_up(db, "192.0.2.1")
    assert sighted_addresses(db, ["192.0.2.1", "192.0.2.2"]) == {"192.0.2.1": found.address.entity_id}
    assert list(domain_entities(db, ["short.example", "other.example"])) == ["short.example"]
    assert (found.sightings.count, found.warning_lists) == (1, ["Scanners"])
    assert look_up(db, "https://a.short.example/x").known_benign == ["Scanners"]
    with reading_as(db, User("reader", clearance=Tlp.GREEN)):
        hidden = look_up(db, "192.0.2.1")
    assert "ssh" not in repr(hidden) and found.address.entity_id not in repr(hidden) and not hidden.notes


def test_command_api_and_page_agree(registered, workspace, cli):
    take(workspace, "rdap", rdap_network("192.0.2.0", "192.0.2.15", holder="<b>Plover</b>\x1b[2J"))
    from_shell = cli("lookup", "192.0.2.1", "--json").json
    assert "\x1b" not in (text := cli("lookup", "192.0.2.1").out) and "registered KE (rir) against" in text
    assert "is not an IP address" in cli("lookup", "192.0.2").err
    with serving(workspace) as client:
        from_api = client.get("/api/v1/lookup?value=192.0.2.1").json()
        page = client.get("/lookup?value=192.0.2.1").text
        assert client.get("/lookup").status_code == 200
        assert client.get("/lookup?value=x").status_code == client.get("/api/v1/lookup?value=x").status_code == 400
    assert from_api.keys() == from_shell.keys() and from_api["subjects"] == from_shell["subjects"]
    assert "&lt;b&gt;Plover" in page and "<b>Plover" not in page and "AS64500" in page
