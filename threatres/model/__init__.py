"""Record types, ids, tiers and markings: the types that every folder shares."""
