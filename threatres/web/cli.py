"""The dashboard and the API."""

import socket
from threading import Thread
from typing import Annotated

import typer

from threatres.cli.output import open_workspace
from threatres.model.errors import Refusal

app = typer.Typer()


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    host: Annotated[str, typer.Option(help="Any address but loopback needs accounts.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="A host name that users reach it by. Needs accounts.")
    ] = None,
) -> None:
    """Serve the dashboard and the JSON API."""
    import uvicorn

    from threatres.operations.store.accounts import any_account
    from threatres.web.app import create_app, warm_up
    from threatres.web.owner_secret import secret_file

    workspace = open_workspace()
    application = create_app(workspace, host, allow_host or ())
    with workspace.connect() as db:
        sign_in = "" if any_account(db) else f"login?token={application.state.owner_secret}"
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise Refusal(f"cannot listen on {host} port {port}: {error.strerror}") from None
    # Without this, a reply's last packet waits 40 ms for the browser's acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    shown = f"[{host}]" if ":" in host else host
    typer.echo(f"threatres is at http://{shown}:{listener.getsockname()[1]}/{sign_in} (Ctrl+C stops it)", err=True)
    if sign_in:
        typer.echo(f"That link signs you in. Programs read the token from {secret_file(workspace.settings)}", err=True)
    Thread(target=warm_up, args=[application], daemon=True).start()
    # An access log would hold every supplier that was searched for.
    config = uvicorn.Config(application, log_level="warning", access_log=False, server_header=False)
    uvicorn.Server(config).run([listener])
