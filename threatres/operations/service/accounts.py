"""Makes accounts, checks passwords, and issues and recognises tokens."""

import hashlib
import hmac
import re
import secrets
from datetime import timedelta

from threatres.model.access import Role, User
from threatres.model.errors import NotFound, Refusal
from threatres.operations.store import accounts
from threatres.store.database import Database, Row

SESSION_LIFE = timedelta(hours=12)
SHORTEST_PASSWORD = 12
_MOST_ATTEMPTS, _ATTEMPTS_FORGOTTEN_AFTER = 10, timedelta(minutes=5)
_NAME = re.compile(r"\w[\w.@+-]{0,63}")
# Checked when the name is unknown, so that the time taken does not tell which names exist.
_NO_ACCOUNT = "00$00"


def add_account(db: Database, user: User, password: str) -> None:
    if not _NAME.fullmatch(user.name):
        raise Refusal("an account's name is up to 64 letters, digits and . _ @ + -")
    if not accounts.add(db, user, _new_hash(password)):
        raise Refusal(f"the account {user.name!r} exists; `threatres account edit` changes it")


def existing_account(db: Database, name: str) -> User:
    if user := accounts.account(db, name):
        return user
    raise NotFound(f"no account {name!r}; `threatres account list` names them")


def change_password(db: Database, name: str, password: str) -> None:
    accounts.set_password(db, existing_account(db, name).name, _new_hash(password))


def password_fault(db: Database, name: str, password: str) -> str | None:
    """Why the password is not accepted; None when it is."""
    # Counted before it is checked, so that guesses made in parallel are counted too.
    if accounts.count_attempt(db, _digest(name), _ATTEMPTS_FORGOTTEN_AFTER) > _MOST_ATTEMPTS:
        return "too many wrong passwords; try again in five minutes"
    stored = accounts.password_hash(db, name) or _NO_ACCOUNT
    if not hmac.compare_digest(_hash(password, stored.partition("$")[0]), stored):
        return "the name or the password is wrong"
    accounts.forget_attempts(db, _digest(name))
    return None


def open_session(db: Database, name: str) -> str:
    secret = secrets.token_urlsafe(32)
    accounts.add_session(db, name, _digest(secret), SESSION_LIFE)
    return secret


def close_session(db: Database, secret: str) -> None:
    accounts.end_session(db, _digest(secret))


def issue_token(db: Database, name: str, label: str = "", role: Role | None = None, days: int | None = None) -> Row:
    """The secret is in the result, and nowhere else."""
    user = existing_account(db, name)
    if role and not user.has_role(role):
        raise Refusal(f"{name} has the role {user.role}, and a token cannot have a higher one")
    secret = f"threatres_{secrets.token_urlsafe(32)}"
    token_id = accounts.add_token(db, name, _digest(secret), label, role, timedelta(days) if days else None)
    return {"id": token_id, "account": name, "role": role or user.role, "token": secret}


def revoke_token(db: Database, token_id: int, owner: str | None = None) -> None:
    if not accounts.revoke(db, token_id, owner):
        raise NotFound(f"no token {token_id}")


def recognise(db: Database, secret: str, is_session: bool) -> User | None:
    return accounts.holder(db, _digest(secret), is_session)


def _digest(secret: str) -> str:
    """Tokens are 256 random bits, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()


def _new_hash(password: str) -> str:
    if len(password) < SHORTEST_PASSWORD:
        raise Refusal(f"a password needs at least {SHORTEST_PASSWORD} characters")
    return _hash(password, secrets.token_hex(16))


def _hash(password: str, salt: str) -> str:
    return f"{salt}${hashlib.scrypt(password.encode(), salt=bytes.fromhex(salt), n=2**14, r=8, p=5).hex()}"
