"""The steps that read the store, apply the rules and write the result."""
