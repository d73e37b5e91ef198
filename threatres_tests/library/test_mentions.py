import pytest

from threatres.library.model.entity_types import DocumentType
from threatres.library.rules.mentions import KnownEntity, KnownNames, find_mentions
from threatres.library.text.indicators import find_indicators

NAMES = {
    "person": ["Nikola Tesla", "Ludwig van Beethoven", "Ada Quill", "Tobias Wren Hall"],
    "victim": ["Tesla", "Norvale Freight", "Target", "Bank of Quillon", "Brindlemere", "This", "Greyowl"],
    "actor": ["GreyOwl", "APT 99", "Play", "NightJar"],
    "place": ["Oman", "Romania", "Jordan", "Jersey"],
    "concept": ["alternating current", "SIM"],
}
KNOWN = KnownNames(
    [(KnownEntity(name, kind), name) for kind, names in NAMES.items() for name in names],
    [
        (KnownEntity("sighted", "address"), "192.0.2.7"),
        (KnownEntity("v6", "address"), "2001:db8::7"),
        (KnownEntity("site", "victim"), "norvale.com"),
    ],
)


def mentions(text, kind=DocumentType.THREAT_REPORT, known=KNOWN):
    return {mention.entity.id: mention for mention in find_mentions(text, kind, find_indicators(text), known)}


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("It calls 192.0.2[.]7:443 and 192.0.2.8.", {"sighted"}),
        ("It calls 2001:DB8:0:0:0:0:0:7 too.", {"v6"}),
        ("Not 192.0.2.77, 1.192.0.2.7, 192.0.2.7/24 or version 192.0.2.7.", set()),
        ("See hxxps://vpn.norvale[.]com/login.", {"site"}),
        ("See norvale.com.evil.net and notnorvale.com.", set()),
        (
            "APT99 breached Norvale\nFreight's network and the Bank of Quillon.",
            {"APT 99", "Norvale Freight", "Bank of Quillon"},
        ),
        ("Target systems were patched. Play it safe.", set()),
        ("The Play ransomware hit Target Inc. in May.", {"Play", "Target"}),
        ("They called Brindlemere, and not Brindlemere Dental.", {"Brindlemere"}),
        ("They called Brindlemere Dental.", set()),
        ("In Romania and New Jersey they met Michael Jordan. Jordan left.", {"Romania"}),
        ("They came from Jordan.", {"Jordan"}),
        ("Alternating currents, and a sim that is no acronym.", {"alternating current"}),
        ("Swap the SIM.", {"SIM"}),
        ("It reads http://norvale[.]com/1RzfF7r and https://www.norvale.com/news/1.", set()),
        ("It reads norvale.com/a, and then all of norvale.com.", {"site"}),
        ("They sang in the Tobias Hall. Hall was full.", set()),
        ("Tobias W. Hall sang.", {"Tobias Wren Hall"}),
        ("NO BRINDLEMERE, BRINDLEMERE, OR OTHER DAMAGES", set()),
        ("This was seen. Hear me, O Man!", set()),
        ("They blamed Greyowl.", {"GreyOwl"}),
        ("They hit Greyowl Ltd.", {"Greyowl"}),
        ("Quill wrote it, or A. Quill, or the Ada Quill Trust.", set()),
    ],
)
def test_what_a_text_mentions(text, found):
    assert set(mentions(text)) == found


def test_a_bare_surname_is_the_person_whom_the_document_names_in_full():
    found = mentions("Inventor Nikola Tesla, the inventor, came. Later Tesla left, with Mr. Tesla's coil.")
    assert set(found) == {"Nikola Tesla"}
    assert found["Nikola Tesla"].forms == {"Nikola Tesla": 1, "Tesla": 2}
    assert mentions("Ludwig van Beethoven came. Beethoven left.")["Ludwig van Beethoven"].forms.total() == 2


def test_a_bare_surname_alone_is_not_a_person():
    assert set(mentions("Then Tesla was breached.")) == {"Tesla"}


def test_a_bare_surname_is_ambiguous_when_the_document_names_two_people_who_have_it():
    assert mentions("Nikola Tesla, son of Milutin Tesla. Tesla left.")["Nikola Tesla"].forms == {"Nikola Tesla": 1}


def test_a_name_that_two_entities_share_means_neither():
    twins = KnownNames(
        [
            (KnownEntity(str(number), kind), name)
            for number in (1, 2)
            for kind, name in (("person", "Ada Quill"), ("victim", "Norvale Freight"))
        ]
    )
    assert not mentions("Ada Quill left Norvale Freight.", known=twins)


def test_confidence_depends_on_the_type_of_document():
    kinds = DocumentType.THREAT_REPORT, DocumentType.INDICATOR_LIST, DocumentType.OTHER, DocumentType.BOOK
    confidences = [mentions("At 192.0.2.7.", kind)["sighted"].confidence for kind in kinds]
    assert confidences == sorted(set(confidences), reverse=True)
    assert not mentions("192.0.2.7", DocumentType.BULK_LIST)


def test_a_novel_does_not_mention_a_victim_by_chance():
    assert not mentions("She rode to Brindlemere and then to Norvale Freight.", DocumentType.BOOK)
