import json

import pytest

SECRET_PATH = "T000/B000/s3cr3tt0ken"


@pytest.fixture
def channels(workspace, configure, loopback, monkeypatch):
    """Declare channels on the loopback server, as name="type" or name=("type", "more settings")."""

    def declare(**kinds):
        monkeypatch.setenv("SIGNING_KEY", "whsec_" + "a2V5" * 8)
        text = "[alerts]\nseconds_between_messages = 0\n"
        for name, kind in kinds.items():
            kind, more = (kind, "") if isinstance(kind, str) else kind
            monkeypatch.setenv(f"URL_{name}", f"{loopback.url}/{name}/{SECRET_PATH}")
            loopback.route(f"/{name}/", b"ok")
            text += f'[channels.{name}]\ntype = "{kind}"\nurl_env = "URL_{name}"\n{more}\n'
            text += 'secret_env = "SIGNING_KEY"\n' if kind == "webhook" else ""
        return configure(text)

    return declare


@pytest.fixture
def received(loopback):
    """The JSON bodies that a channel has been sent."""
    return lambda name: [
        json.loads(request.body) for request in loopback.requests if request.path.startswith(f"/{name}/")
    ]
