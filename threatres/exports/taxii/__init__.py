"""A read-only TAXII 2.1 server for the incidents that may be shared."""
