"""Sentences about a vendor incident, the same on the command line and on pages."""

from threatres.incidents.vendors.model.incidents import EventVendor, VendorIncident


def vendor_title(incident: VendorIncident | EventVendor) -> str:
    """`Ferrymark (Transfer)`. A product whose name starts with its maker's stands alone."""
    if not incident.product or incident.product.startswith(incident.vendor):
        return incident.product or incident.vendor
    return f"{incident.vendor} ({incident.product})"


def vendor_reach(incident: VendorIncident) -> str:
    named = f"Records name {incident.customers:,} of its customers." if incident.customers else "No customer is named."
    if not incident.inferred_customers:
        return named
    return f"{named} Another {incident.inferred_customers:,} name no vendor, and are inferred from their breach date."


def vendor_people(incident: VendorIncident) -> str:
    by_vendor, by_customers = incident.affected_by_vendor, incident.affected_by_customers
    if by_vendor and by_customers:
        people = (
            f"The vendor states {by_vendor:,} people, and its named customers {by_customers:,} in all. "
            "These overlap, so they are not added."
        )
    elif by_vendor:
        people = f"The vendor states that it affected {by_vendor:,} people."
    elif by_customers:
        people = f"The named customers that give a figure state {by_customers:,} people in all."
    else:
        people = "Neither the vendor nor a named customer says how many people it affected."
    if incident.inferred_affected:
        return f"{people} Inferred customers state {incident.inferred_affected:,}, which is not included."
    return people


FILTERS = (vendor_title, vendor_reach, vendor_people)
