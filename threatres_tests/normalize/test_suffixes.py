from contextlib import suppress

from tldextract import TLDExtract

from threatres.normalize.suffixes import domain_under_suffix


def test_domains_are_those_of_tldextract_for_every_rule_of_its_list():
    splitter = TLDExtract(suffix_list_urls=(), cache_dir=None, include_psl_private_domains=True)
    suffixes = {"unlisted", "192.0.2.1", "xn--", "xn--0.com"}
    for rule in splitter.tlds:
        suffix = rule.replace("*", "any").removeprefix("!")
        suffixes |= {suffix, suffix.partition(".")[2] or suffix}
        with suppress(UnicodeError):
            suffixes.add(suffix.encode("idna").decode())
    hosts = [start + suffix for suffix in suffixes for start in ("", "norvale.", "shop.norvale.")]
    expected = {host: splitter.extract_str(host).top_domain_under_public_suffix for host in hosts}
    assert {host: domain_under_suffix(host) for host in hosts} == expected
