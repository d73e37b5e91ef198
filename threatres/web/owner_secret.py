"""The secret that stands in for a password while the store has no accounts.

Other users of the machine can reach a loopback port, but they cannot read the home.
"""

import hmac
import os
import secrets
from pathlib import Path

from threatres.settings import Settings

_SECRET_BYTES = 32


def secret_file(settings: Settings) -> Path:
    return settings.folder("secrets") / "owner-token"


def owner_secret(settings: Settings) -> str:
    """Read the secret, making it first if need be. It lasts until its file is deleted."""
    path = secret_file(settings)
    with open(path, "a+", encoding="ascii", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.seek(0)
        if not (secret := file.read().strip()):
            file.write(secret := secrets.token_urlsafe(_SECRET_BYTES))
    return secret


def is_owner_secret(given: str, secret: str | None) -> bool:
    return secret is not None and hmac.compare_digest(given.encode(errors="replace"), secret.encode())
