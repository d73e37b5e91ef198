"""How a source is declared, configured and found."""
