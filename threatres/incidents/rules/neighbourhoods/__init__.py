"""How far a change can reach.

A neighbourhood is a set of records that the rules resolve together: no cluster, near miss or link leaves it, and
no other record has one of its names or domains. Its keys say which other records the rules look at to resolve it.
"""
