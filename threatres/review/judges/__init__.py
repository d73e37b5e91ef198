"""Language models as judges of the review queue."""
