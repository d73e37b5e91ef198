"""Types and names."""
