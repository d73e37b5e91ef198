from threatres.model.access import owner_at
from threatres.model.markings import Tlp
from threatres.screening.service.screen import screen
from threatres_tests.builders import load, resolve


def filing(name, **fields):
    return {"name": name, "occurred": "2024-02-07", "reported": "2024-07-20", **fields}


def screened(workspace, *suppliers):
    return screen(workspace, "\n".join(["Supplier", *suppliers]).encode()).results


def test_a_vendor_shows_its_customers_and_a_customer_its_vendor(workspace):
    flaw = "Hackers exploited a vulnerability in Ferrymark Software's SendVault to take files."
    rows = [
        filing("Halden School", description=flaw),
        filing("Halden School", occurred="2019-03-03", reported="2019-04-04"),
        filing("Quillon Inc", description="Quillon, a business associate of Tarn Museum, was hacked."),
    ]
    load(workspace, "filings", rows, kind="notice")
    resolve(workspace)
    maker, product, customer, filed_for, namesake = screened(
        workspace, "FERRYMARK SOFTWARE CORP - ACH", "SendVault", "Halden School", "Tarn Museum", "Ferrymark Rail"
    )
    assert (maker.status, maker.events, len(maker.other_event_ids)) == ("possible", 0, 1)
    assert "1 incident at customers breached through it" in maker.reason
    assert product.other_event_ids == maker.other_event_ids == customer.event_ids[:1]
    assert (customer.status, customer.events, customer.breached_through) == ("hit", 2, ["Ferrymark Software"])
    assert (filed_for.status, filed_for.events) == ("possible", 1)
    assert namesake.other_event_ids == []


def test_a_hidden_source_ties_nobody_to_a_vendor(workspace):
    load(workspace, "filings", [filing("Halden School")], kind="notice")
    secret = filing("Halden School", description="It was hit through its payroll vendor, Quillon, last winter.")
    load(workspace, "partner", [secret], kind="notice", tlp=Tlp.AMBER)
    resolve(workspace)
    assert screened(workspace, "Halden School")[0].breached_through == ["Quillon"]
    vendor, customer = screened(workspace.for_reader(owner_at(Tlp.GREEN)), "Quillon", "Halden School")
    assert (vendor.other_events, customer.status, customer.breached_through) == ([], "hit", [])
