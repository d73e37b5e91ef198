"""Addresses, networks, ASNs and domains, and who holds them."""
