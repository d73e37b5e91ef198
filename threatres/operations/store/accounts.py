"""Accounts and their tokens."""

from datetime import timedelta

from threatres.model.access import Role, User
from threatres.model.markings import Tlp
from threatres.store.database import Database, Row, row, rows, value

_LIVE = "t.revoked_at is null and (t.expires_at is null or t.expires_at > now())"


def any_account(db: Database) -> bool:
    return bool(value(db, "select exists (select from accounts)"))


def accounts(db: Database) -> list[Row]:
    return rows(db, "select name, role, clearance, groups, created_at from accounts order by name")


def account(db: Database, name: str) -> User | None:
    found = row(db, "select name, role, clearance, groups from accounts where name = %s", [name])
    return _user(found) if found else None


def password_hash(db: Database, name: str) -> str | None:
    stored: str | None = value(db, "select password_hash from accounts where name = %s", [name])
    return stored


def add(db: Database, user: User, hashed: str) -> bool:
    query = """insert into accounts (name, role, clearance, groups, password_hash)
        values (%s, %s, %s::tlp, %s, %s) on conflict do nothing"""
    return bool(db.execute(query, [*_values(user), hashed]).rowcount)


def update(db: Database, user: User) -> None:
    name, *terms = _values(user)
    db.execute("update accounts set role = %s, clearance = %s::tlp, groups = %s where name = %s", [*terms, name])


def set_password(db: Database, name: str, hashed: str) -> None:
    """Also ends the account's sessions."""
    with db.transaction():
        db.execute("update accounts set password_hash = %s where name = %s", [hashed, name])
        db.execute("delete from tokens where account = %s and is_session", [name])


def remove(db: Database, name: str) -> None:
    db.execute("delete from accounts where name = %s", [name])


def count_attempt(db: Database, name_sha256: str, window: timedelta) -> int:
    db.execute("delete from sign_in_attempts where first_at < now() - %s", [window])
    query = """insert into sign_in_attempts as a (name_sha256) values (%s)
        on conflict (name_sha256) do update set attempts = a.attempts + 1 returning attempts"""
    return int(value(db, query, [name_sha256]))


def forget_attempts(db: Database, name_sha256: str) -> None:
    db.execute("delete from sign_in_attempts where name_sha256 = %s", [name_sha256])


def add_token(db: Database, name: str, sha256: str, label: str, role: Role | None, life: timedelta | None) -> int:
    query = """insert into tokens (account, sha256, is_session, label, role, expires_at)
        values (%s, %s, false, %s, %s, now() + %s::interval) returning id"""
    return int(value(db, query, [name, sha256, label, role and role.value, life]))


def add_session(db: Database, name: str, sha256: str, life: timedelta) -> None:
    db.execute("delete from tokens where is_session and expires_at < now()")
    query = "insert into tokens (account, sha256, is_session, label, expires_at) values (%s, %s, true, '', now() + %s)"
    db.execute(query, [name, sha256, life])


def end_session(db: Database, sha256: str) -> None:
    db.execute("delete from tokens where is_session and sha256 = %s", [sha256])


def tokens(db: Database, name: str | None = None) -> list[Row]:
    query = f"""select id, account, label, role, created_at, expires_at, revoked_at, {_LIVE} as live from tokens t
        where not is_session and account = coalesce(%s, account) order by id"""
    return rows(db, query, [name])


def revoke(db: Database, token_id: int, name: str | None = None) -> bool:
    query = """update tokens set revoked_at = coalesce(revoked_at, now())
        where id = %s and not is_session and account = coalesce(%s, account)"""
    return bool(db.execute(query, [token_id, name]).rowcount)


def holder(db: Database, sha256: str, is_session: bool) -> User | None:
    query = f"""select a.name, a.role, a.clearance, a.groups, t.role as token_role
        from tokens t join accounts a on a.name = t.account where t.sha256 = %s and t.is_session = %s and {_LIVE}"""
    found = row(db, query, [sha256, is_session])
    if not found:
        return None
    capped = found["token_role"] and _user(found).has_role(found["token_role"])
    return _user(found | {"role": found["token_role"]} if capped else found)


def _user(found: Row) -> User:
    return User(found["name"], Role(found["role"]), Tlp(found["clearance"]), tuple(found["groups"]))


def _values(user: User) -> tuple[str, str, str, list[str]]:
    return user.name, user.role.value, user.clearance.value, list(user.groups or ())
