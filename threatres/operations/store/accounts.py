"""Accounts and their tokens."""

from dataclasses import dataclass, replace
from datetime import timedelta

from threatres.model.access import Role, User
from threatres.operations.model import Account, ApiToken
from threatres.store.database import Database, columns_of, fetch_all, fetch_first, value

_LIVE = "t.revoked_at is null and (t.expires_at is null or t.expires_at > now())"


@dataclass(frozen=True)
class _TokenHolder(Account):
    token_role: Role | None


def any_account(db: Database) -> bool:
    return bool(value(db, "select exists (select from accounts)"))


def accounts(db: Database) -> list[Account]:
    return fetch_all(db, Account, f"select {columns_of(Account)} from accounts order by name")


def user_named(db: Database, name: str) -> User | None:
    account = fetch_first(db, Account, f"select {columns_of(Account)} from accounts where name = %s", [name])
    return _as_user(account) if account else None


def password_hash(db: Database, name: str) -> str | None:
    stored: str | None = value(db, "select password_hash from accounts where name = %s", [name])
    return stored


def add(db: Database, user: User, hashed: str) -> bool:
    """Returns False if the name is taken."""
    query = """insert into accounts (name, role, clearance, groups, password_hash)
        values (%(name)s, %(role)s, %(clearance)s::tlp, %(groups)s, %(hashed)s) on conflict do nothing"""
    return bool(db.execute(query, _parameters(user) | {"hashed": hashed}).rowcount)


def update(db: Database, user: User) -> None:
    query = """update accounts set role = %(role)s, clearance = %(clearance)s::tlp, groups = %(groups)s
        where name = %(name)s"""
    db.execute(query, _parameters(user))


def set_password(db: Database, name: str, hashed: str) -> None:
    """Also ends the account's sessions."""
    with db.transaction():
        db.execute("update accounts set password_hash = %s where name = %s", [hashed, name])
        db.execute("delete from tokens where account = %s and is_session", [name])


def replace_hash(db: Database, name: str, old_hash: str, new_hash: str) -> None:
    """Store a new hash of the same password. Does nothing if the password was changed in the meantime."""
    query = "update accounts set password_hash = %s where name = %s and password_hash = %s"
    db.execute(query, [new_hash, name, old_hash])


def remove(db: Database, name: str) -> None:
    db.execute("delete from accounts where name = %s", [name])


def count_attempt(db: Database, name_sha256: str, window: timedelta) -> int:
    """Add one sign-in attempt, and return how many this name has had within the window."""
    db.execute("delete from sign_in_attempts where first_at < now() - %s", [window])
    query = """insert into sign_in_attempts as a (name_sha256) values (%s)
        on conflict (name_sha256) do update set attempts = a.attempts + 1 returning attempts"""
    return int(value(db, query, [name_sha256]))


def forget_attempts(db: Database, name_sha256: str) -> None:
    db.execute("delete from sign_in_attempts where name_sha256 = %s", [name_sha256])


def add_token(db: Database, name: str, sha256: str, label: str, role: Role | None, lifetime: timedelta | None) -> int:
    query = """insert into tokens (account, sha256, is_session, label, role, expires_at)
        values (%s, %s, false, %s, %s, now() + %s::interval) returning id"""
    return int(value(db, query, [name, sha256, label, role and role.value, lifetime]))


def add_session(db: Database, name: str, sha256: str, lifetime: timedelta) -> None:
    db.execute("delete from tokens where is_session and expires_at < now()")
    query = "insert into tokens (account, sha256, is_session, label, expires_at) values (%s, %s, true, '', now() + %s)"
    db.execute(query, [name, sha256, lifetime])


def end_session(db: Database, sha256: str) -> None:
    db.execute("delete from tokens where is_session and sha256 = %s", [sha256])


def tokens(db: Database, name: str | None = None) -> list[ApiToken]:
    query = f"""select id, account, label, role, created_at, expires_at, revoked_at, {_LIVE} as live from tokens t
        where not is_session and account = coalesce(%s, account) order by id"""
    return fetch_all(db, ApiToken, query, [name])


def revoke(db: Database, token_id: int, name: str | None = None) -> bool:
    query = """update tokens set revoked_at = coalesce(revoked_at, now())
        where id = %s and not is_session and account = coalesce(%s, account)"""
    return bool(db.execute(query, [token_id, name]).rowcount)


def token_holder(db: Database, sha256: str, is_session: bool) -> User | None:
    """The user of a live token or session, with the lower of the account's role and the token's."""
    query = f"""select {columns_of(Account, "a")}, t.role as token_role
        from tokens t join accounts a on a.name = t.account where t.sha256 = %s and t.is_session = %s and {_LIVE}"""
    holder = fetch_first(db, _TokenHolder, query, [sha256, is_session])
    if not holder:
        return None
    user = _as_user(holder)
    return replace(user, role=holder.token_role) if holder.token_role and user.has_role(holder.token_role) else user


def _as_user(account: Account) -> User:
    return User(name=account.name, role=account.role, clearance=account.clearance, groups=tuple(account.groups))


def _parameters(user: User) -> dict[str, str | list[str]]:
    return {
        "name": user.name,
        "role": user.role.value,
        "clearance": user.clearance.value,
        "groups": list(user.groups or ()),
    }
