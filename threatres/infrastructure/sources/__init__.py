"""Registries, routing tables, address lists and sensors. Their live collection is off until a user turns it on."""
