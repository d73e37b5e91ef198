"""People's decisions on identity, the review queue, and explanations."""
