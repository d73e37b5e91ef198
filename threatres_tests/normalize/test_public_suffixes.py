"""The suffix list is read without tldextract, so tldextract itself is the oracle."""

from tldextract import TLDExtract

from threatres.normalize.public_suffixes import domain_under_suffix, listed_rules

ORACLE = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)


def test_the_rules_are_those_of_tldextract():
    assert set(listed_rules()) == set(ORACLE.tlds)


def test_hosts_around_every_rule_get_the_domain_that_tldextract_gives():
    suffixes = {rule.lstrip("!*.") for rule in listed_rules()}
    suffixes |= {suffix.partition(".")[2] for suffix in suffixes if "." in suffix}
    suffixes |= {suffix.encode("idna").decode() for suffix in suffixes if not suffix.isascii()}
    suffixes |= {"unlisted", "xn--com-", "xn--", "10.0.0.1"}
    hosts = [start + suffix for suffix in suffixes for start in ("", "norvale.", "shop.norvale.", "a.shop.norvale.")]
    expected = {host: ORACLE.extract_str(host).top_domain_under_public_suffix for host in hosts}
    assert {host: domain_under_suffix(host) for host in hosts} == expected
