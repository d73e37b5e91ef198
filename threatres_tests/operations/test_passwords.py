import hashlib

import pytest

from threatres.model.access import User
from threatres.operations import passwords
from threatres.operations.service.accounts import PasswordRefused, add_account, check_password, open_session, recognise
from threatres.operations.store import accounts

ADA, PASSWORD = User("ada", groups=()), "correct hörse battery"
SALT = bytes(range(16))
SCRYPT_HASH = f"{SALT.hex()}${hashlib.scrypt(PASSWORD.encode(), salt=SALT, n=2**14, r=8, p=5).hex()}"


def test_a_new_password_is_stored_as_argon2id_and_its_hash_stays(db):
    add_account(db, ADA, PASSWORD)
    stored = accounts.password_hash(db, "ada")
    assert stored.startswith("$argon2id$")
    check_password(db, "ada", PASSWORD)
    assert accounts.password_hash(db, "ada") == stored


def test_a_scrypt_hash_signs_in_and_is_replaced_without_ending_sessions(db):
    accounts.add(db, ADA, SCRYPT_HASH)
    session = open_session(db, "ada")
    with pytest.raises(PasswordRefused, match="wrong"):
        check_password(db, "ada", "a wrong password")
    assert accounts.password_hash(db, "ada") == SCRYPT_HASH
    check_password(db, "ada", PASSWORD)
    assert accounts.password_hash(db, "ada").startswith("$argon2id$")
    check_password(db, "ada", PASSWORD)
    assert recognise(db, session, is_session=True) == ADA


def test_replacing_a_hash_never_undoes_a_change_of_password(db):
    accounts.add(db, ADA, "changed meanwhile")
    accounts.replace_hash(db, "ada", SCRYPT_HASH, "a new hash of the old password")
    assert accounts.password_hash(db, "ada") == "changed meanwhile"


@pytest.mark.parametrize("stored_hash", [None, SCRYPT_HASH, "$argon2id$invented"])
def test_a_wrong_password_takes_the_same_work_for_any_name(monkeypatch, stored_hash):
    checks = []
    monkeypatch.setattr(passwords, "_matches_argon2", lambda *_: checks.append("argon2"))
    monkeypatch.setattr(passwords, "_matches_scrypt", lambda *_: checks.append("scrypt"))
    assert not passwords.password_matches("guess", stored_hash)
    assert sorted(checks) == ["argon2", "scrypt"]


def test_guessing_passwords_is_slowed(db, monkeypatch):
    monkeypatch.setattr("threatres.operations.service.accounts._MOST_ATTEMPTS", 1)
    add_account(db, ADA, PASSWORD)
    with pytest.raises(PasswordRefused, match="the password is wrong"):
        check_password(db, "ada", "guess")
    with pytest.raises(PasswordRefused, match="too many"):
        check_password(db, "ada", PASSWORD)
    db.execute("update sign_in_attempts set first_at = now() - interval '6 minutes'")
    check_password(db, "ada", PASSWORD)
