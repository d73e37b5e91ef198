"""Who may use the dashboard and the API."""

import sys
from dataclasses import replace
from typing import Annotated

import typer

from threatres.cli.output import AsJson, open_workspace, print_table, report
from threatres.model.access import Role, User
from threatres.model.markings import Tlp
from threatres.progress import say

app = typer.Typer()
account = typer.Typer(no_args_is_help=True, help="Accounts for the dashboard. With one, everyone must sign in.")
token = typer.Typer(no_args_is_help=True, help="Tokens for the API.")
app.add_typer(account, name="account")
app.add_typer(token, name="token")

Groups = Annotated[
    list[str] | None, typer.Option("--group", help="An owning group of watchlists and unified entities. Repeatable.")
]


@account.command("add")
def add(
    name: str,
    role: Role = Role.VIEWER,
    clearance: Annotated[Tlp, typer.Option(case_sensitive=False, help="The highest TLP marking shown.")] = Tlp.GREEN,
    groups: Groups = None,
) -> None:
    """Make an account. The password is asked for, or read from standard input."""
    from threatres.operations.service.accounts import add_account

    with open_workspace().connect() as db:
        add_account(db, User(name, role, clearance, tuple(groups or ())), _read_password())
    print(f"Added {name}: {role}, cleared for TLP:{clearance.upper()}.")


@account.command()
def edit(
    name: str,
    role: Role | None = None,
    clearance: Annotated[Tlp | None, typer.Option(case_sensitive=False)] = None,
    groups: Groups = None,
    no_groups: Annotated[bool, typer.Option("--no-groups", help="Leave every group.")] = False,
    password: Annotated[bool, typer.Option("--password", help="Set a new password, which ends its sessions.")] = False,
) -> None:
    """Change an account. Groups that are given replace the ones it has."""
    from threatres.operations.service.accounts import change_password, existing_account
    from threatres.operations.store import accounts

    with open_workspace().connect() as db:
        user = existing_account(db, name)
        if password:
            change_password(db, name, _read_password())
        new_groups = tuple(groups or ()) if groups or no_groups else user.groups
        accounts.update(
            db, replace(user, role=role or user.role, clearance=clearance or user.clearance, groups=new_groups)
        )
    print(f"Changed {name}.")


@account.command()
def remove(name: str) -> None:
    """Remove an account with its tokens. Its decisions stay, under its name."""
    from threatres.operations.service.accounts import existing_account
    from threatres.operations.store import accounts

    with open_workspace().connect() as db:
        accounts.remove(db, existing_account(db, name).name)
    print(f"Removed {name}.")


@account.command("list")
def list_accounts(as_json: AsJson = False) -> None:
    """List the accounts."""
    from threatres.operations.store.accounts import accounts

    with open_workspace().connect() as db:
        report(accounts(db), as_json, lambda found: print_table(found, ("name", "role", "clearance", "groups")))


@token.command()
def create(
    name: Annotated[str, typer.Argument(help="The account that it acts as.")],
    label: Annotated[str, typer.Option(help="What it is for.")] = "",
    role: Annotated[Role | None, typer.Option(help="A lower role than the account's.")] = None,
    days: Annotated[int | None, typer.Option(min=1, max=36500, help="Expire after so many days, not 90.")] = None,
    no_expiry: Annotated[bool, typer.Option("--no-expiry", help="Never expire.")] = False,
    as_json: AsJson = False,
) -> None:
    """Issue a token and print it. It cannot be shown again."""
    from threatres.operations.service.accounts import TOKEN_DAYS, issue_token

    with open_workspace().connect() as db:
        issued = issue_token(db, name, label, role, days or (None if no_expiry else TOKEN_DAYS))
    report(issued, as_json, lambda _: print(issued.token))
    if issued.days:
        say(f"It expires in {issued.days} days.")


@token.command()
def revoke(id: Annotated[int, typer.Argument(help="From `threatres token list`.")]) -> None:
    """Stop a token from working."""
    from threatres.operations.service.accounts import revoke_token

    with open_workspace().connect() as db:
        revoke_token(db, id)
    print(f"Revoked token {id}.")


@token.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List the tokens, without their secrets."""
    from threatres.operations.store.accounts import tokens

    columns = ("id", "account", "label", "role", "live", "expires_at")
    with open_workspace().connect() as db:
        report(tokens(db), as_json, lambda found: print_table(found, columns))


def _read_password() -> str:
    """A password is never an argument, because other users of the machine can read a command's arguments."""
    if sys.stdin.isatty():
        return str(typer.prompt("Password", hide_input=True, confirmation_prompt=True))
    return sys.stdin.readline().rstrip("\r\n")
