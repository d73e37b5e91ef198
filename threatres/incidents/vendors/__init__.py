"""Vendors: the third parties through which breaches came, and the incidents that each of them reached."""
