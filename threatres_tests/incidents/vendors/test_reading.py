import time

import pytest

from threatres.incidents.vendors.rules.reading import read_vendors
from threatres.model.records import Report
from threatres.normalize.reports import normalize


def read(name="Halden Clinic", kind="notice", **fields):
    report = Report("id", "source", kind, name=name, **fields)
    return read_vendors(report, normalize(report).name)


def sure(**fields):
    return [mention.name for mention in read(**fields) if mention.cue.is_enough]


@pytest.mark.parametrize(
    "name",
    [
        "Halden Clinic via Quillon",
        "Halden Clinic, via its vendor Quillon",
        "Halden Clinic, 12 Mill Street, Tarn, ME 04101 thru Quillon (paper)",
        "Halden Clinic (through Quillon)",
        "Halden Clinic (payroll vendor, Quillon)",
        "Halden Clinic (Quillon, call center vendor for its members)",
        "Halden Clinic (incident occurred at Quillon)",
        "Halden Clinic (Quillon had incident)",
        "Halden Clinic submitting due to vendor breach (Quillon)",
        "Quillon on behalf of Halden Clinic",
        "Quillon (o/b/o Halden Clinic)",
        "QuillononbehalfofHaldenClinicInc",
        "Quillon on behalf of its clients",
        "Quillon (maintains data for Halden Clinic)",
        "Tarn Networks, LLC d/b/a Quillon submitting on behalf of Halden Clinic",
    ],
)
def test_a_title_names_the_vendor(name):
    assert sure(name=name) == ["Quillon"]


@pytest.mark.parametrize(
    "name",
    [
        "Ostrava & Tarn LLP on behalf of Halden Clinic",
        "Ostrava Tarn on behalf of Halden Clinic",
        "Halden Health on behalf of its subsidiaries",
        "Halden Health on behalf of Halden Health Employee Plan",
        "Halden Burgers on behalf of 12 franchised locations",
        "Halden Clinic through its website HaldenCare.com",
        'Halden Medical Group ("HMG")',
        "Halden Clinic (a subsidiary of Quillon)",
        "Halden Clinic (Amended Notice)",
        "Halden Clinic (Ohio)",
        "Halden Clinic (2)",
    ],
)
def test_counsel_owners_and_remarks_in_a_title_are_no_vendor(name):
    assert read(name) == []


@pytest.mark.parametrize(
    "description",
    [
        "The covered entity (CE) reported that its business associate (BA), Quillon, mailed the wrong letters.",
        "Quillon, a business associate (BA) of the covered entity, lost a laptop.",
        "It was affected by an attack on its claims processing and billing services provider, Quillon.",
        "Data was taken after Quillon, one of the clinic’s vendors, was hacked.",
        "Staff were warned after Quillon, a third-party payroll company, was breached.",
        "Halden Clinic files a notice after a data breach at Quillon exposed its patients.",
        "It is dealing with a breach linked to the software provider Quillon.",
        "Hackers exploited a zero-day vulnerability in Quillon to get in.",
        'A portal <a href="https://example.org/Other">hosted by Quillon</a> was left open.',
        "The leak was linked to unauthorised access to Quillon cloud services.",
        "There was a breach at its business associate, Tarn-based brokerage firm Quillon.",
        "A flaw found in older Quillon software let a hacker in.",
        "The clinic hired Quillon to shred its files, and they were found in a park.",
        "Its business associate, Tarn Credit Bureau, Inc., doing business as Quillon (QN), was attacked.",
    ],
)
def test_a_description_names_the_vendor(description):
    assert sure(description=description) == ["Quillon"]


def test_a_partnerships_name_goes_on_past_its_commas():
    firm = "Tarn, Orlop, Brisk & Quill LLP"
    assert sure(description=f"There was a data breach at its business associate, {firm}.") == [firm]


@pytest.mark.parametrize(
    "description",
    [
        "The covered entity (CE) reported that its business associate (BA) experienced a ransomware attack.",
        "The business associate (BA), Halden Clinic, reported that it experienced a ransomware attack.",
        "Researchers at the security firm Quillon found the clinic's database.",
        "The clinic is working with its forensic partner, Quillon, to restore its systems.",
        "The clinic gave notice, according to its law firm Quillon.",
        "Quillon, its parent company, confirmed that an unauthorized third party had access.",
        "This follows a similar breach at Quillon last year.",
        "The clinic signed a Business Associate Agreement with a new vendor.",
        "Halden Clinic, a healthcare provider in Ohio, was hit by ransomware.",
    ],
)
def test_helpers_reporters_and_unnamed_parties_in_a_description_are_no_vendor(description):
    assert sure(description=description) == []


@pytest.mark.parametrize(
    "description",
    [
        "Data was taken after hackers attacked Quillon with ransomware.",
        "It joins the list of victims of the Quillon Vulnerability.",
        "It reports a breach related to Quillon CVE-2024-0001.",
        "It blames its use of the file transfer program Quillon.",
        "Records were taken from the company's Quillon account.",
        "Data was seen in the ransomware incident that hit Quillon in May.",
    ],
)
def test_a_passing_mention_is_read_and_is_not_enough(description):
    assert [(mention.name, mention.cue.is_enough) for mention in read(description=description)] == [("Quillon", False)]


def test_a_bracket_or_a_second_name_is_read_both_ways_and_is_not_enough():
    for mentions in (read("Halden Clinic (Quillon)"), read(alias="Quillon"), read("Halden Clinic c/o Quillon")):
        assert [(mention.name, mention.is_own, mention.cue.is_enough) for mention in mentions] == [
            ("Quillon", False, False),
            ("Halden Clinic", True, False),
        ]


@pytest.mark.parametrize(
    "text",
    [
        "Halden Clinic warns its patients after Quillon, a third-party vendor, was hacked.",
        "Halden Clinic had to halt bookings after an attack on its ticket partner, Quillon.",
        "Quillon, a Halden Clinic supplier, had a breach.",
        "A filing from Halden Clinic reveals that one of its vendors, Quillon, was hacked.",
        "Halden Clinic's website was taken offline after an attack on an outside vendor, Quillon.",
    ],
)
def test_a_record_in_the_vendors_name_gives_its_customer(text):
    (mention,) = read("Quillon", "press", description=text)
    assert (mention.name, mention.is_own, mention.customer) == ("Quillon", True, "Halden Clinic")


def test_a_record_can_give_a_products_maker_and_a_second_vendor():
    text = "Hackers used a vulnerability in Ferrymark Software's SendVault at Quillon, one of its vendors."
    assert [(mention.name, mention.maker) for mention in read(description=text)] == [
        ("SendVault", "Ferrymark Software"),
        ("Quillon", None),
    ]


def test_only_the_vendor_column_of_a_claim_is_read():
    assert read("Halden via Quillon", "claim", description="Taken from its vendor Quillon, with passwords.") == []
    assert sure(kind="claim", vendor="quillon payroll") == ["quillon payroll"]


def test_a_common_abbreviation_with_a_legal_form_is_a_name():
    assert sure(description="Its business associate, POS, Inc., was hacked.") == ["POS, Inc."]


def test_a_research_team_is_no_flaw():
    assert read(description="It was found by the Ferrymark Vulnerability Research team.") == []


def test_the_attacker_is_no_vendor():
    assert read(kind="press", actor="Nightjar", description="It is a victim of the Nightjar ransomware attack.") == []


@pytest.mark.parametrize("filler", ["Aa ", "vendor, ", "A.", "the Aa's ", "(", "its a-b ", "Aa of the "])
def test_repetitive_text_is_read_in_bounded_time(filler):
    started = time.process_time()
    read(f"Halden ({filler * 500}", description=f"{filler * 100} vendor, Quillon breach " * 200)
    assert time.process_time() - started < 2
