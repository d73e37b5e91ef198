"""Hands one message to one channel. Errors are written here from codes, never quoted, since an address is a secret."""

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

from threatres.channels import formats
from threatres.channels.model import Message
from threatres.channels.settings import Channel, ChatChannel, EmailChannel, WebhookChannel
from threatres.model.errors import Refusal
from threatres.model.hosts import is_loopback
from threatres.model.waiting import retry_after

# It logs the address of every request.
logging.getLogger("httpx").setLevel(logging.WARNING)

_CHAT = {"slack": formats.slack, "discord": formats.discord, "teams": formats.teams}
# Slack's errors, such as channel_is_archived. Any other reply might echo the address.
_ERROR_CODE = re.compile(rb"[a-z]{2,12}(_[a-z]{2,12}){1,4}")


class Fault(StrEnum):
    # The channel may recover by itself.
    PASSING = "passing"
    # The service refuses this message, and may take the next.
    REJECTED = "rejected"
    # The service says that the address no longer exists, and penalises further use of it.
    GONE = "gone"


class Undelivered(Refusal):
    def __init__(self, message: str, fault: Fault = Fault.PASSING, wait: float | None = None) -> None:
        super().__init__(message)
        self.fault, self.wait = fault, wait


def send(channel: Channel, message: Message, delivery_id: str) -> None:
    if isinstance(channel, EmailChannel):
        _mail(channel, message, delivery_id)
    elif isinstance(channel, WebhookChannel):
        body = orjson.dumps(formats.webhook(message, delivery_id))
        _post(channel, body, _signature(_secret(channel.secret_env), delivery_id, body))
    else:
        _post(channel, orjson.dumps(_CHAT[channel.type](message)), {})


def fingerprint(channel: Channel) -> str:
    """Changes when the channel's settings or secrets do, which is a reason to try again at once."""
    secrets = [os.environ.get(name, "") for field, name in channel if field.endswith("_env") and name]
    # Short, so that it cannot confirm a guessed password.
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
        plain_is_fine = channel.allow_http or is_loopback(url.host)
        if not url.host or not (url.scheme == "https" or (url.scheme == "http" and plain_is_fine)):
            raise Undelivered(f"{channel.url_env} does not hold an https:// address")
        if channel.type == "discord":
            # Without it, Discord answers 204 even when it drops the message.
            url = url.copy_set_param("wait", "true")
        # Loading the trust store takes longer than the request, and plain http has no use for it.
        with httpx.stream(
            "POST", url, content=body, headers=headers, timeout=channel.timeout_seconds, verify=url.scheme == "https"
        ) as reply:
            if not reply.is_success:
                raise _refusal(channel, reply, next(reply.iter_bytes(), b"")[:1000])
    except (httpx.InvalidURL, UnicodeError):
        raise Undelivered(f"{channel.url_env} does not hold a valid address") from None
    except httpx.HTTPError as error:
        cause = "its certificate is not trusted" if "CERTIFICATE_VERIFY" in str(error) else type(error).__name__
        raise Undelivered(f"no answer: {cause}") from None


def _refusal(channel: ChatChannel | WebhookChannel, reply: httpx.Response, body: bytes) -> Undelivered:
    status = reply.status_code
    detail = body.decode() if channel.type == "slack" and _ERROR_CODE.fullmatch(body) else ""
    text = f"HTTP {status} {detail or httpx.codes.get_reason_phrase(status)}"
    if status in (400, 413, 422):
        return Undelivered(text, Fault.REJECTED)
    if status in (404, 410) and channel.type in ("slack", "discord"):
        return Undelivered(text, Fault.GONE)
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
        rejected = isinstance(error, smtplib.SMTPDataError) and error.smtp_code >= 500
        text = f"SMTP {error.smtp_code} ({type(error).__name__})"
        raise Undelivered(text, Fault.REJECTED if rejected else Fault.PASSING) from None
    except (OSError, UnicodeError) as error:
        raise Undelivered(f"not sent: {type(error).__name__}") from None
    if refused:
        # Trying again by itself would repeat the message to the others on every drain.
        raise Undelivered(f"sent, except to {', '.join(refused)}, whom the server refused", Fault.REJECTED)
