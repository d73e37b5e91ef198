"""The research library: a user's documents and catalogues, and the authorities that confirm their authors."""
