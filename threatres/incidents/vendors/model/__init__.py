"""What records say of vendors, and the vendor incidents that users read."""
