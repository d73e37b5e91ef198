"""Reading supplier sheets, and matching them against the catalogues."""
