"""Asks a model one question through an OpenAI-compatible API. No error quotes its address, key or reply."""

import os
from collections.abc import Sequence

import httpx
import orjson
import stamina
from httpx import codes

from threatres.collect.boundary import host_of, why_forbidden
from threatres.model.errors import Refusal
from threatres.model.hosts import is_loopback
from threatres.model.waiting import retry_after
from threatres.review.judges.settings import JudgeSettings

_MAX_REPLY_BYTES = 1 << 20
_MAX_WAIT_SECONDS = 60
# stamina would read a wait of 0 as False.
_SHORTEST_WAIT_SECONDS = 0.001

stamina.instrumentation.set_on_retry_hooks([])


class JudgeFailed(Refusal):
    """A judge could not be asked."""


class QuestionRejected(JudgeFailed):
    """The server answered, and refused this request."""


class _TemporaryJudgeFailure(JudgeFailed):
    wait: float | None = None


class JudgeClient:
    def __init__(self, name: str, judge: JudgeSettings) -> None:
        self._name, self._judge = name, judge
        url = httpx.URL(str(judge.url))
        if reason := why_forbidden(host_of(str(url)), ()):
            raise JudgeFailed(f"judge {name}: {reason}")
        if judge.runs == "hosted" and url.scheme != "https" and not is_loopback(url.host):
            raise JudgeFailed(f"judge {name} is hosted, so its url must start with https://")
        key = os.environ.get(judge.key_env or "", "").strip()
        if judge.key_env and not (key and key.isascii() and key.isprintable()):
            raise JudgeFailed(f"judge {name}: the environment variable {judge.key_env} does not hold a key")
        self._url = url.copy_with(path=f"{url.path.rstrip('/').removesuffix('/chat/completions')}/chat/completions")
        self._http = httpx.Client(
            headers={"Authorization": f"Bearer {key}"} if key else {},
            timeout=judge.timeout_seconds,
            # What a local judge is shown must not pass through a proxy.
            trust_env=judge.runs == "hosted",
        )

    def close(self) -> None:
        self._http.close()

    def ask(self, messages: Sequence[dict[str, str]], answers: Sequence[str]) -> str:
        """The text of the reply; empty when the model gave none."""
        request = {**self._judge.parameters, "model": self._judge.model, "messages": messages}
        if self._judge.structured:
            schema = {
                "type": "object",
                "properties": {"answer": {"type": "string", "enum": answers}},
                "required": ["answer"],
                "additionalProperties": False,
            }
            named = {"name": "verdict", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": named}
        retrying = stamina.retry(on=_should_retry, attempts=self._judge.attempts, timeout=None, wait_initial=1)
        body = retrying(self._post)(request)
        try:
            content = orjson.loads(body)["choices"][0]["message"].get("content")
        except (ValueError, LookupError, TypeError, AttributeError):
            raise JudgeFailed(f"judge {self._name} did not answer with a chat completion; check its url") from None
        return content if isinstance(content, str) else ""

    def _post(self, request: dict[str, object]) -> bytes:
        try:
            with self._http.stream("POST", self._url, json=request) as reply:
                if not reply.is_success:
                    raise self._failure(reply)
                body = b""
                for chunk in reply.iter_bytes():
                    if len(body := body + chunk) > _MAX_REPLY_BYTES:
                        raise JudgeFailed(f"judge {self._name} sent more than {_MAX_REPLY_BYTES:,} bytes")
                return body
        except httpx.HTTPError as error:
            raise _TemporaryJudgeFailure(f"judge {self._name} did not answer: {type(error).__name__}") from None

    def _failure(self, reply: httpx.Response) -> JudgeFailed:
        status = reply.status_code
        message = f"judge {self._name} answered HTTP {status} {codes.get_reason_phrase(status)}"
        if status in (codes.BAD_REQUEST, codes.REQUEST_ENTITY_TOO_LARGE, codes.UNPROCESSABLE_ENTITY):
            return QuestionRejected(f"{message}; check its model and parameters, or try structured = false")
        if status not in (codes.REQUEST_TIMEOUT, codes.TOO_MANY_REQUESTS) and not reply.is_server_error:
            return JudgeFailed(message)
        temporary = _TemporaryJudgeFailure(message)
        temporary.wait = retry_after(reply.headers.get("Retry-After", ""))
        return temporary


def _should_retry(error: BaseException) -> bool | float:
    """For stamina: False to give up, True to back off as usual, or the seconds to wait."""
    if not isinstance(error, _TemporaryJudgeFailure):
        return False
    return error.wait is None or (error.wait <= _MAX_WAIT_SECONDS and max(error.wait, _SHORTEST_WAIT_SECONDS))
