"""Where messages go, and the outbox in which they wait."""
