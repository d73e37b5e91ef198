import base64
import hmac
import json
import re
import socket
import ssl
from email import message_from_bytes, policy

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from threatres.channels import formats
from threatres.channels.model import Message
from threatres.channels.senders import FailureKind, Undelivered, send
from threatres.channels.service.channels import find_channel
from threatres.channels.settings import EmailChannel
from threatres.model.errors import Refusal
from threatres.model.markings import Tlp
from threatres_tests.loopback import Reply

HOSTILE = (
    "<!channel> @everyone <@U1> *bold* _it_ `code` ||x|| [pay](https://evil.com/pay) <https://evil.com|pay> "
    "www.evil.com 192.0.2.1 mailto:x {{DATE(x)}} abcdef.onion/files\r\nBcc: x@evil.com \u202e\u200b"
)
ATTACK = Message(HOSTILE, [HOSTILE, "# heading", "The caveat."], "incident", Tlp.GREEN, {"victim": HOSTILE})


def strings(value):
    if isinstance(value, dict | list):
        items = [item for key, item in value.items() if key != "$schema"] if isinstance(value, dict) else value
        return [text for item in items for text in strings(item)]
    return [value] if isinstance(value, str) else []


def assert_defanged(text):
    assert not re.search(r"evil\.com|://|mailto:x|@|192\.0\.2|onion|\r|\u202e|\u200b", text)


def delivered(channels, received, kind, message=ATTACK):
    send(find_channel(channels(soc=kind).settings, "soc"), message, "id-1")
    [body] = received("soc")
    return body


def test_slack_gets_plain_text_only(channels, received):
    body = delivered(channels, received, "slack")
    assert {block["text"]["type"] for block in body["blocks"]} == {"plain_text"} and body["mrkdwn"] is False
    assert body["text"].startswith("[TLP:GREEN] &lt;!channel&gt;")
    assert_defanged(text := " ".join(strings(body)))
    assert "<" not in text


def test_discord_gets_escaped_text_and_no_mentions(channels, received, loopback):
    body = delivered(channels, received, "discord")
    assert body["allowed_mentions"] == {"parse": []} and loopback.paths()[0].endswith("?wait=true")
    assert_defanged(text := " ".join(strings(body)))
    assert not re.search(r"[*_`|<>#\[\]]", re.sub(r"\\.", "", text))


def test_mattermost_gets_the_whole_message_as_escaped_text(channels, received):
    [(field, text)] = delivered(channels, received, "mattermost").items()
    assert field == "text" and text.startswith("**\\[TLP\\:GREEN\\] &lt;!channel&gt;") and text.endswith("The caveat.")
    assert_defanged(text)
    assert "<" not in text and not re.search(r"[*_`|#\[\]]", re.sub(r"\\.", "", text).replace("**", "", 2))


def test_a_deleted_mattermost_webhook_loses_no_message(channels, loopback):
    channel = find_channel(channels(soc="mattermost").settings, "soc")
    loopback.route("/soc/", Reply(status=400))
    with pytest.raises(Undelivered, match="webhook still exists") as failure:
        send(channel, ATTACK, "id-1")
    assert failure.value.kind is FailureKind.TEMPORARY


def test_teams_gets_a_card_of_text_runs(channels, received):
    [attachment] = delivered(channels, received, "teams")["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    assert {run["type"] for block in attachment["content"]["body"] for run in block["inlines"]} == {"TextRun"}
    assert_defanged(text := " ".join(strings(attachment)))
    assert "{{" not in text


def test_the_webhook_is_signed_over_its_id_time_and_body(channels, received, loopback):
    body = delivered(channels, received, "webhook")
    [request] = loopback.requests
    signed = f"id-1.{request.headers['webhook-timestamp']}.".encode() + request.body
    expected = base64.b64encode(hmac.digest(b"key" * 8, signed, "sha256")).decode()
    assert (request.headers["webhook-id"], request.headers["webhook-signature"]) == ("id-1", f"v1,{expected}")
    assert (body["type"], body["tlp"]) == ("incident", "green") and "onion" not in json.dumps(body)


@pytest.mark.parametrize("filler", ["word ", "&", "*", "😀", "東", "@"])
def test_a_huge_message_keeps_within_each_limit_and_keeps_its_last_line(filler):
    def units(text):
        return len(text.encode("utf-16-le")) // 2

    huge = Message(filler * 5000, [*[filler * 20] * 3, *[filler * 5000] * 300, "The caveat"])
    slack, discord, teams = formats.slack(huge), formats.discord(huge), formats.teams(huge)
    assert len(slack["blocks"]) <= 50 and max(map(units, strings(slack))) <= 3000
    [embed] = discord["embeds"]
    assert units(embed["title"]) <= 256 and units(embed["description"]) <= 4096
    assert len(json.dumps(teams, ensure_ascii=False).encode()) < 20_000
    mattermost = formats.mattermost(huge)
    assert len(mattermost["text"]) <= 16_383
    for body in (slack, discord, teams, mattermost):
        assert re.search(r"and \d+ more.*The caveat", " ".join(strings(body)), re.DOTALL)


def test_a_secret_typed_into_the_settings_is_refused_without_being_quoted(configure):
    settings = configure('[channels.soc]\ntype = "slack"\nurl_env = "https://chat.invalid/s3cr3t"\n').settings
    with pytest.raises(Refusal, match="url_env") as refusal:
        find_channel(settings, "soc")
    assert "s3cr3t" not in str(refusal.value)


class Mailbox:
    def __init__(self):
        self.mail, self.reply = [], "250 OK"

    async def handle_DATA(self, server, session, envelope):
        self.mail.append((envelope.rcpt_tos, message_from_bytes(envelope.content, policy=policy.default)))
        return self.reply


@pytest.fixture(params=["starttls", "tls"])
def smtp(request, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("MAIL_PASSWORD", "s3cr3t")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    tls = (
        {"tls_context": context} if request.param == "starttls" else {"ssl_context": context, "auth_require_tls": False}
    )

    def check(*given):
        return AuthResult(success=given[-1].password == b"s3cr3t", handled=False)

    server = Controller(mailbox := Mailbox(), "127.0.0.1", port, authenticator=check, **tls)
    server.start()
    people = {"sender": "alerts@buyer.invalid", "to": ["soc@buyer.invalid"], "password_env": "MAIL_PASSWORD"}
    yield EmailChannel(type="email", host="127.0.0.1", port=port, security=request.param, **people), mailbox
    server.stop()


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_mail_is_plain_text_over_verified_tls(smtp, monkeypatch):
    channel, mailbox = smtp
    send(channel, ATTACK, "id-1")
    [(recipients, mail)] = mailbox.mail
    assert (recipients, mail["Bcc"], mail.get_content_type()) == (["soc@buyer.invalid"], None, "text/plain")
    assert mail["Message-ID"] == "<id-1@buyer.invalid>"
    assert_defanged(mail["Subject"] + mail.get_content().replace("\r\n", "\n"))

    def failure():
        with pytest.raises(Undelivered) as raised:
            send(channel, ATTACK, "id-2")
        return raised.value.kind, str(raised.value)

    mailbox.reply = "451 later"
    assert failure()[0] == "temporary"
    mailbox.reply = "554 no"
    assert failure()[0] == "rejected"
    monkeypatch.setenv("MAIL_PASSWORD", "wrong")
    assert failure() == ("temporary", "SMTP 535 (SMTPAuthenticationError)")
    monkeypatch.delenv("SSL_CERT_FILE")
    assert failure() == ("temporary", "not sent: SSLCertVerificationError")
