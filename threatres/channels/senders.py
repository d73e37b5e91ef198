"""Sends one message to one channel.

A channel's address is a secret, so error messages are built from status codes and never quote a reply or an exception.
"""

import base64
import hmac
import logging
import os
import re
import smtplib
import ssl
import time
from contextlib import closing, suppress
from enum import StrEnum
from hashlib import sha256

import httpx
import orjson
from httpx import codes

from threatres.channels import formats
from threatres.channels.model import Message
from threatres.channels.settings import Channel, ChatChannel, EmailChannel, WebhookChannel
from threatres.model.errors import Refusal
from threatres.model.hosts import is_loopback
from threatres.model.waiting import retry_after

# At the INFO level, httpx logs the address of every request.
logging.getLogger("httpx").setLevel(logging.WARNING)

_CHAT_FORMATS = {
    "slack": formats.slack,
    "discord": formats.discord,
    "teams": formats.teams,
    "mattermost": formats.mattermost,
}
# Matches Slack's error codes, such as channel_is_archived. Any other reply might contain the address.
_ERROR_CODE = re.compile(rb"[a-z]{2,12}(_[a-z]{2,12}){1,4}")
_ERROR_BYTES_READ = 1000
_FIRST_PERMANENT_SMTP_CODE = 500


class FailureKind(StrEnum):
    # The channel may recover by itself.
    TEMPORARY = "temporary"
    # The service refuses this message, and may take the next.
    REJECTED = "rejected"
    # The service says that the address no longer exists, and penalises further use of it.
    GONE = "gone"


class Undelivered(Refusal):
    """`wait` is the number of seconds that the service asked for before the next attempt."""

    def __init__(self, message: str, kind: FailureKind = FailureKind.TEMPORARY, wait: float | None = None) -> None:
        super().__init__(message)
        self.kind, self.wait = kind, wait


def send(channel: Channel, message: Message, delivery_id: str) -> None:
    if isinstance(channel, EmailChannel):
        _mail(channel, message, delivery_id)
    elif isinstance(channel, WebhookChannel):
        body = orjson.dumps(formats.webhook(message, delivery_id))
        _post(channel, body, _signature(_secret(channel.secret_env), delivery_id, body))
    else:
        _post(channel, orjson.dumps(_CHAT_FORMATS[channel.type](message)), {})


def fingerprint(channel: Channel) -> str:
    """A digest of the channel's settings and secrets. When it changes, waiting messages are tried again at once."""
    secrets = [os.environ.get(name, "") for field, name in channel if field.endswith("_env") and name]
    # The digest is stored, so it is kept too short to confirm a guessed password.
    return sha256(repr((channel, secrets)).encode()).hexdigest()[:4]


def _secret(variable: str) -> str:
    if not (secret := os.environ.get(variable, "").strip()):
        raise Undelivered(f"the environment variable {variable} is not set")
    return secret


def _signature(secret: str, delivery_id: str, body: bytes) -> dict[str, str]:
    """The headers of the Standard Webhooks specification."""
    try:
        key = base64.b64decode(f"{secret[6:]}==") if secret.startswith("whsec_") else secret.encode()
    except ValueError:
        raise Undelivered("the signing secret starts with whsec_, and the rest is not base64") from None
    now = str(int(time.time()))
    signature = base64.b64encode(hmac.digest(key, f"{delivery_id}.{now}.".encode() + body, "sha256")).decode()
    return {"webhook-id": delivery_id, "webhook-timestamp": now, "webhook-signature": f"v1,{signature}"}


def _post(channel: ChatChannel | WebhookChannel, body: bytes, headers: dict[str, str]) -> None:
    headers = {"Content-Type": "application/json", "User-Agent": "threatres", **headers}
    try:
        url = httpx.URL(_secret(channel.url_env))
        http_is_allowed = channel.allow_http or is_loopback(url.host)
        if not url.host or not (url.scheme == "https" or (url.scheme == "http" and http_is_allowed)):
            raise Undelivered(f"{channel.url_env} does not hold an https:// address")
        if channel.type == "discord":
            # Without this parameter, Discord answers 204 even when it drops the message.
            url = url.copy_set_param("wait", "true")
        # Loading the trust store takes longer than the request, and plain http has no use for it.
        with httpx.stream(
            "POST", url, content=body, headers=headers, timeout=channel.timeout_seconds, verify=url.scheme == "https"
        ) as reply:
            if not reply.is_success:
                raise _http_failure(channel, reply, next(reply.iter_bytes(), b"")[:_ERROR_BYTES_READ])
    except (httpx.InvalidURL, UnicodeError):
        raise Undelivered(f"{channel.url_env} does not hold a valid address") from None
    except httpx.HTTPError as error:
        cause = "its certificate is not trusted" if "CERTIFICATE_VERIFY" in str(error) else type(error).__name__
        raise Undelivered(f"no answer: {cause}") from None


def _http_failure(channel: ChatChannel | WebhookChannel, reply: httpx.Response, body: bytes) -> Undelivered:
    status = reply.status_code
    detail = body.decode() if channel.type == "slack" and _ERROR_CODE.fullmatch(body) else ""
    text = f"HTTP {status} {detail or codes.get_reason_phrase(status)}"
    if status == codes.BAD_REQUEST and channel.type == "mattermost":
        # It answers so for a webhook that is wrong or deleted. The messages must wait for the right one.
        return Undelivered(f"{text}; check that the webhook still exists")
    if status in (codes.BAD_REQUEST, codes.REQUEST_ENTITY_TOO_LARGE, codes.UNPROCESSABLE_ENTITY):
        return Undelivered(text, FailureKind.REJECTED)
    if status in (codes.NOT_FOUND, codes.GONE) and channel.type in ("slack", "discord"):
        return Undelivered(text, FailureKind.GONE)
    wait = retry_after(reply.headers.get("Retry-After", ""))
    if stated := re.search(rb'"retry_after":\s*(\d+(\.\d+)?)', body):
        wait = max(wait or 0, float(stated[1]))
    return Undelivered(text, wait=wait)


def _mail(channel: EmailChannel, message: Message, delivery_id: str) -> None:
    password = _secret(channel.password_env) if channel.password_env else ""
    if password and channel.security == "none" and not is_loopback(channel.host):
        raise Undelivered('a password is not sent with security = "none"')
    address, timeout = (channel.host, channel.port), channel.timeout_seconds
    try:
        with closing(
            smtplib.SMTP_SSL(*address, timeout=timeout, context=ssl.create_default_context())
            if channel.security == "tls"
            else smtplib.SMTP(*address, timeout=timeout)
        ) as server:
            if channel.security == "starttls":
                server.starttls(context=ssl.create_default_context())
            if password:
                server.login(channel.username or channel.sender, password)
            refused = server.send_message(formats.email(message, channel, delivery_id))
            with suppress(OSError):
                server.quit()
    except smtplib.SMTPResponseException as error:
        rejected = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= _FIRST_PERMANENT_SMTP_CODE
        text = f"SMTP {error.smtp_code} ({type(error).__name__})"
        raise Undelivered(text, FailureKind.REJECTED if rejected else FailureKind.TEMPORARY) from None
    except (OSError, UnicodeError) as error:
        raise Undelivered(f"not sent: {type(error).__name__}") from None
    if refused:
        # An automatic retry would repeat the message to the other recipients on every drain.
        raise Undelivered(f"sent, except to {', '.join(refused)}, whom the server refused", FailureKind.REJECTED)
