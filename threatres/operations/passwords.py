"""Password hashes. New ones are Argon2id; those that version 0.1.0 stored are scrypt, written as `salt$hash`."""

import hashlib
import hmac
import secrets
from functools import cache

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

# The library's default takes 64 MiB for each check, and anyone who can reach the sign-in page can start a check.
_ARGON2 = PasswordHasher(time_cost=3, memory_cost=19 * 1024, parallelism=1)
_ARGON2_PREFIX = "$argon2"
_UNUSED_SCRYPT_HASH = "00$00"


def hash_password(password: str) -> str:
    return _ARGON2.hash(password)


def is_outdated(stored_hash: str) -> bool:
    return not stored_hash.startswith(_ARGON2_PREFIX) or _ARGON2.check_needs_rehash(stored_hash)


def password_matches(password: str, stored_hash: str | None) -> bool:
    """`stored_hash` is None when there is no such account.

    A wrong password is always tried against one hash of each kind, so the time taken does not show which names exist.
    """
    if stored_hash and stored_hash.startswith(_ARGON2_PREFIX):
        return _matches_argon2(password, stored_hash) or _matches_scrypt(password, _UNUSED_SCRYPT_HASH)
    return _matches_scrypt(password, stored_hash or _UNUSED_SCRYPT_HASH) or _matches_argon2(password, _unused_hash())


def _matches_argon2(password: str, stored_hash: str) -> bool:
    try:
        return _ARGON2.verify(stored_hash, password)
    except VerifyMismatchError:
        return False


def _matches_scrypt(password: str, stored_hash: str) -> bool:
    salt, _, expected = stored_hash.partition("$")
    actual = hashlib.scrypt(password.encode(), salt=bytes.fromhex(salt), n=2**14, r=8, p=5).hex()
    return hmac.compare_digest(actual, expected)


@cache
def _unused_hash() -> str:
    """The hash of a password that nobody knows."""
    return hash_password(secrets.token_urlsafe())
