"""An example of each branch of the rules, and of each corpus statistic."""

from threatres_tests.incidents.rules.helpers import claim, day, invented_names, listing, notice, press


def in_one_week(left, right):
    return claim(left), claim(right, on=3)


COUNT, TINY, TIME = {"affected": 48213}, {"affected": 4}, "10:11:12"
HACKING, RANSOMWARE = {"cause": "Hacking"}, {"cause": "Ransomware", "actor": "nightjar"}
QUIET_DAYS = [claim(name, on=-900 - 9 * number, source="late") for number, name in enumerate(invented_names(196)[::20])]
BULK_LOAD = [claim(name, on=200, time=TIME, source="late") for name in invented_names(196)[1::7]]
FREQUENT = [notice(on=on, breach=on - 5, source="a") for on in (-150, -100, 120)]

# For each branch, rows whose first two only that branch joins.
# The first two rows of each are joined by that branch.
EXAMPLES = {
    "same_domain.equal": [claim(domain="norvale.com"), claim("Swift Crate", domain="norvale.com")],
    "same_name.equal": in_one_week("Norvale, Inc.", "NORVALE LIMITED"),
    "alias.other_name": in_one_week("Tarn LLC d/b/a Norvale Freight", "Norvale Freight"),
    "alias.short_acronym": in_one_week("Norvale Freight Lines (NFL)", "NFL"),
    "name_in_domain.full_name": in_one_week("Norvale Freight", "norvalefreight.com"),
    "name_in_domain.short_name": in_one_week("NVF", "nvf.com"),
    "name_variant.same_core": in_one_week("Norvale", "Norvale Group"),
    "name_variant.word_form": in_one_week("Norvale Tech", "Norvale Technology"),
    "word_order.reordered": in_one_week("Norvale Freight", "Freight Norvale"),
    "typo.edited": in_one_week("Norvale Freight", "Norvale Frieght"),
    "longer_name.added_words": in_one_week("Norvale", "Norvale Freight"),
    "similar_name.same_facts": [notice(breach=-40), notice("Norvale Logistics", breach=-40)],
    "cut_off.inside_word": in_one_week("Norvale Mutual Insurance Comp", "Norvale Mutual Insurance Company of America"),
    "cut_off.same_title": in_one_week("norvalefrei...", "norvalefrei..."),
    "cut_off.completed": in_one_week("norvalefrei...", "norvalefreight.com"),
    "weak_name.same_title": [claim("NVF", time=TIME), claim("NVF", time=TIME)],
    "weak_name.unmasked": [claim("N****** F******", time=TIME), claim(time=TIME)],
    "alias.initials": [notice("NFL", breach=-9), notice("Norvale Freight Lines", breach=-9)],
    "similar_domain.same_label": [listing("norvale.com", **COUNT), listing("norvale.net", **COUNT)],
    "name_variant.place": [press("Belgian Foreign Ministry"), press("Ministry of Foreign Affairs", 900, country="BE")],
    "headline.names_victim": in_one_week("Norvale", "Hot news straight from Norvale today"),
    "similar_name.same_brand": [press("Norvale Software"), press("Norvale Global")],
    "weak_name.short_name": [notice("NV Corporation"), notice("N.V. Corp", on=900)],
    "repeated_filing.story_with_same_count": [
        press(occurred="2024", source="a", affected=count) for count in (820_000, 800_000)
    ],
    "repeated_filing.story_of_same_weeks": [press(occurred="2024", reported=day(on), source="a") for on in (0, 9)],
    "repeated_filing.story_of_same_group": [press(breach=on, source="a", **RANSOMWARE) for on in (0, 60)],
    "repeated_filing.parts_of_one_dump": [
        listing(occurred="2019-04", source="a", affected=count) for count in (9, 907)
    ],
    "repeated_filing.filed_in_parts": [notice(source="a", affected=count, **HACKING) for count in (803, 7411)],
    "repeated_filing.completed_count": [notice(source="a", affected=501), notice(on=32, source="a", **COUNT)],
    "repeated_filing.two_periods": [notice(breach=-40, source="a"), notice(breach=-200, source="a")],
    "same_listing.undated": [listing(**COUNT), listing(affected=48190)],
    "similar_count.large": [notice(breach=-300, affected=750_000), notice(on=200, breach=100, affected=749_017)],
    "similar_count.wrong_year": [press(occurred="2017", affected=4_000_000), notice(affected=4_000_000)],
    "similar_count.indexed_after_report": [
        notice(breach=-90, affected=18_000_000),
        listing(occurred="2013-08", reported=day(40), affected=99_000_000),
    ],
    "coarse_date.close_reports": [press(occurred="2022", reported=day(10)), notice()],
    "close_dates.discovery": [press(), notice(on=600, breach=-240, discovered=day(-4))],
    "sequence.relisting_near_date": [claim(), press(occurred="", reported=day(40)), claim(on=-300)],
    "domain_window.claims": [claim(domain="norvale.com"), claim(on=80, domain="norvale.com")],
    "name_window.claims": [claim(), claim(on=20)],
    "same_count.claims": [claim(**COUNT), claim(on=120, **COUNT)],
    "same_count.reports": [notice(**COUNT), notice(on=500, **COUNT)],
    "same_breach_date.claims": [claim(actor="", occurred=day(-9)), claim(on=120, actor="", occurred=day(-9))],
    "same_breach_date.reports": [notice(breach=-9), notice(on=500, breach=-9)],
    "same_breach_date.mistyped_year": [notice(breach=-40), notice(on=20, breach=-405)],
    "instalment.marked": [claim(), claim("Norvale Freight - Part 2", on=120)],
    "bulk_date.scraped_late": [claim(), claim(on=200, time=TIME, source="late"), *BULK_LOAD[:6], *QUIET_DAYS],
    "bulk_date.bulk_loaded": [claim(), claim(on=200, source="late"), *BULK_LOAD, *QUIET_DAYS],
    "repeated_filing.same_count": [notice(source="a", **COUNT), notice(on=70, source="a", **COUNT)],
    "repeated_filing.same_breach_day": [notice(breach=-9, source="a"), notice(on=70, breach=-9, source="a")],
    "repeated_filing.amendment": [notice(source="a"), notice("Norvale Freight (Amended)", on=70, source="a")],
    "repeated_filing.same_dates": [notice(source="a"), notice(source="a")],
    "repeated_filing.mistyped_year": [notice(breach=-40, source="a"), notice(breach=-405, source="a")],
    "repeated_filing.same_story": [press(source="a"), press(breach=2, source="a")],
    "same_listing.close_counts": [listing(occurred="2019-04", **COUNT), listing(reported=day(0), affected=48190)],
    "same_listing.compatible": [listing(occurred="2019-04"), listing(reported=day(0))],
    "filed_together.reports": [notice(), notice(on=3)],
    "filed_together.close_breach": [notice(breach=-9, **TINY), notice(on=3, breach=-20)],
    "filed_together.directory": [listing(reported=day(0)), listing(reported=day(7))],
    "coarse_date.same_year": [press(occurred="2024"), notice(on=200)],
    "coarse_date.next_year": [press(occurred="2023"), notice()],
    "close_dates.breach_dates": [notice(breach=-60), notice(on=90, breach=-50)],
    "close_dates.despite_breach_dates": [notice(breach=-9), notice(on=20, breach=-90)],
    "close_dates.report_dates": [notice(), notice(on=20)],
    "close_dates.frequent_filer": [notice(breach=-20, source="a"), notice(on=6), *FREQUENT],
    "close_dates.directory": [listing(occurred=day(0)), listing(occurred=day(50))],
    "sequence.press_on_report_day": [press(), notice(breach=-60, **TINY)],
    "sequence.press_near_report": [press(breach=10), notice(breach=-60)],
    "sequence.press_before_report": [press(breach=-40), notice(breach=-100)],
    "sequence.later_report": [notice(), notice(on=100)],
    "sequence.after_breach": [press(), notice(on=200)],
    "sequence.before_press_date": [press(breach=60), notice()],
    "sequence.claim_near_date": [claim(), notice(on=120)],
    "sequence.claim_near_report": [claim(), notice(on=20, breach=-300)],
    "sequence.directory_entry": [listing(occurred=day(0)), notice(on=100)],
}

NAMES = invented_names(196)
FILINGS = [notice(name, on=9 * number, breach=number - 50, source="b") for number, name in enumerate(NAMES[::13])]
HEADINGS = [filing | {"name": "Registry Office Report", "source": "a"} for filing in FILINGS]

# Two rows, and the rest of a corpus that changes how those two are resolved.
STATISTICS_EXAMPLES = {
    "shared domain": (
        [claim(name, domain="hostwell.net") for name in ("Tarn Dental", "Oakhollow Mills")],
        [claim("Brisk Couriers", domain="hostwell.net")],
    ),
    "stand-in name": (HEADINGS[:2], HEADINGS[2:] + FILINGS),
    "bulk load": ([claim(), claim(on=200, source="late")], [claim(name, on=200, source="late") for name in NAMES[:30]]),
    "crowded day": (
        [notice(breach=-40), notice("Freight Norvale", on=100, breach=-40)],
        [*(notice(name, breach=-40) for name in NAMES[::7]), *FILINGS[:9]],
    ),
    "rarity": (
        [notice("Norvale Hospital", region="TX"), notice("Norvale Hospital", on=300, region="OH")],
        [notice(f"{name} Norvale", on=900) for name in NAMES[::15]],
    ),
}
