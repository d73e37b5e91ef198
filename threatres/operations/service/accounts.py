"""Makes accounts, checks passwords, and issues and recognises tokens."""

import hashlib
import re
import secrets
from datetime import timedelta

from threatres.model.access import Role, User
from threatres.model.errors import NotFound, Refusal
from threatres.operations.model import IssuedToken
from threatres.operations.passwords import hash_password, is_outdated, password_matches
from threatres.operations.store import accounts
from threatres.store.database import Database

SESSION_LIFETIME = timedelta(hours=12)
SHORTEST_PASSWORD = 12
TOKEN_DAYS, MOST_TOKEN_DAYS = 90, 36500
_MOST_ATTEMPTS, _ATTEMPTS_FORGOTTEN_AFTER = 10, timedelta(minutes=5)
_SECRET_BYTES = 32
_NAME = re.compile(r"\w[\w.@+-]{0,63}")


class PasswordRefused(Refusal):
    """The password is wrong, or there have been too many attempts."""


def add_account(db: Database, user: User, password: str) -> None:
    if not _NAME.fullmatch(user.name):
        raise Refusal("an account's name is up to 64 letters, digits and . _ @ + -")
    if not accounts.add(db, user, _new_hash(password)):
        raise Refusal(f"the account {user.name!r} exists already")


def existing_account(db: Database, name: str) -> User:
    if user := accounts.user_named(db, name):
        return user
    raise NotFound(f"no account {name!r}; `threatres account list` names them")


def change_password(db: Database, name: str, password: str) -> None:
    accounts.set_password(db, existing_account(db, name).name, _new_hash(password))


def check_password(db: Database, name: str, password: str) -> None:
    """Raise `PasswordRefused` unless the password is right. A right password's outdated hash is replaced."""
    # Count the attempt before checking it, so that guesses made in parallel are counted too.
    if accounts.count_attempt(db, _digest(name), _ATTEMPTS_FORGOTTEN_AFTER) > _MOST_ATTEMPTS:
        raise PasswordRefused("too many wrong passwords; try again in five minutes")
    stored_hash = accounts.password_hash(db, name)
    if not password_matches(password, stored_hash) or not stored_hash:
        raise PasswordRefused("the name or the password is wrong")
    if is_outdated(stored_hash):
        accounts.replace_hash(db, name, stored_hash, hash_password(password))
    accounts.forget_attempts(db, _digest(name))


def open_session(db: Database, name: str) -> str:
    secret = secrets.token_urlsafe(_SECRET_BYTES)
    accounts.add_session(db, name, _digest(secret), SESSION_LIFETIME)
    return secret


def close_session(db: Database, secret: str) -> None:
    accounts.end_session(db, _digest(secret))


def issue_token(
    db: Database, name: str, label: str = "", role: Role | None = None, days: int | None = TOKEN_DAYS
) -> IssuedToken:
    """With None for `days`, it never expires."""
    user = existing_account(db, name)
    if role and not user.has_role(role):
        raise Refusal(f"{name} has the role {user.role}, and a token cannot have a higher one")
    secret = f"threatres_{secrets.token_urlsafe(_SECRET_BYTES)}"
    token_id = accounts.add_token(db, name, _digest(secret), label, role, timedelta(days) if days else None)
    return IssuedToken(id=token_id, account=name, role=role or user.role, days=days, token=secret)


def revoke_token(db: Database, token_id: int, owner: str | None = None) -> None:
    if not accounts.revoke(db, token_id, owner):
        raise NotFound(f"no token {token_id}")


def recognise(db: Database, secret: str, is_session: bool) -> User | None:
    """The user whose live token or session cookie this is."""
    return accounts.token_holder(db, _digest(secret), is_session)


def _digest(secret: str) -> str:
    """Tokens are 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _new_hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise Refusal(f"a password needs at least {SHORTEST_PASSWORD} characters")
    return hash_password(password)
