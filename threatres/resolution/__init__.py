"""What every resolver shares: clustering, ids, consolidation, the gate, publishing and lineage."""
