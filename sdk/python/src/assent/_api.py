"""The host's API: tokens, retries and long polls. Every call is safe to repeat."""

import base64
import json
import math
import random
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

from assent._errors import Problem
from assent._login import Login
from assent._transaction import Confirmation, RequestOptions, Result
from assent._transport import Operation, Pause, Reply, Request
from assent._values import slot_texts

T = TypeVar("T")

_REPLY_TIMEOUT = 8
_MAX_ATTEMPTS = 4
_RETRY_WINDOW = 5  # no attempt starts later than this after the first
_FIRST_BACKOFF = 0.2
_MAX_BACKOFF = 3
_TOKEN_MARGIN = 60  # how long before its end a token is replaced
_LONG_POLL = 50  # under the minute that common proxies allow
_MIN_POLL_INTERVAL = 1  # the least time between polls that bring no news


@dataclass(frozen=True)
class _Call:
    method: str
    path: str
    body: bytes = b""
    timeout: float = _REPLY_TIMEOUT


class Api:
    def __init__(self, login: Login) -> None:
        self._login = login
        self._token = ("", 0.0)  # with the time at which to replace it
        self._reached = False  # the host has created a transaction at this address

    def create(self, action: str, slots: Mapping[str, object], options: RequestOptions) -> Operation[Confirmation]:
        key = options.get("idempotency_key") or secrets.token_urlsafe()
        body = _encode({**options, **_action(action, slots), "idempotency_key": key, "qr": False})
        reply = yield from self._retry(_Call("POST", "/api/transaction/confirmation", body))
        created = _decode(reply, Confirmation.from_json)
        self._reached = True
        return created

    def result(self, transaction_id: str) -> Operation[Result]:
        reply = yield from self._retry(_Call("GET", _route(transaction_id, "result")))
        return _decode(reply, partial(Result.from_json, transaction_id))

    def cancel(self, transaction_id: str) -> Operation[Result]:
        reply = yield from self._retry(_Call("POST", _route(transaction_id, "cancel")))
        return _decode(reply, partial(Result.from_json, transaction_id))

    def consume(self, transaction_id: str, action: str, slots: Mapping[str, object], binding: str) -> Operation[None]:
        body = _encode({**_action(action, slots), "binding": binding, "key": secrets.token_urlsafe()})
        reply = yield from self._retry(_Call("POST", _route(transaction_id, "consume"), body))
        # A status of 200 alone is no permission: some proxies answer anything with it.
        if _decode(reply, lambda said: said["consumed"]) is not True:
            raise _unexpected(reply)

    def keys(self) -> Operation[str]:
        reply = _accepted((yield Request("GET", "/.well-known/jwks", {}, b"", _REPLY_TIMEOUT)))
        return _decode(reply, lambda said: json.dumps({"keys": said["keys"]}))

    def wait(
        self, transaction_id: str, timeout: float | None, on_pending: Callable[[Result], object] | None
    ) -> Operation[Result]:
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        last: Result | None = None
        while True:
            start = time.monotonic()
            result = yield from self._poll(transaction_id, last, on_pending is not None, deadline)
            if result.outcome != "pending":
                return result
            if last and last.revision == result.revision:
                yield _pause(start + _MIN_POLL_INTERVAL - time.monotonic(), deadline)
            elif on_pending:
                on_pending(result)
            last = result

    def _poll(self, transaction_id: str, last: Result | None, every_change: bool, deadline: float) -> Operation[Result]:
        """Poll until the host gives a result or a permanent error; with long polls, once it has answered here."""
        path, timeout = _route(transaction_id, "result"), _REPLY_TIMEOUT
        seen = last is not None or (self._reached and not every_change)
        if seen:
            path += f"?wait={_LONG_POLL}" + (f"&after={last.revision}" if last and every_change else "")
            timeout += _LONG_POLL
        failure, failures = None, 0
        while (left := deadline - time.monotonic()) > 0:
            try:
                reply = yield from self._attempt(_Call("GET", path, timeout=min(timeout, left)))
                return _decode(reply, partial(Result.from_json, transaction_id))
            except Problem as problem:
                # Where the host has answered before, a strange reply is a proxy's error page during a restart.
                if not (_is_transient(problem) or (seen and problem.code == "reply_unexpected")):
                    raise
                failure, failures = problem, failures + 1
            yield _pause(_backoff(failure, failures), deadline)
        raise TimeoutError("the host has given no outcome yet") from failure

    def _retry(self, call: _Call) -> Operation[Reply]:
        end, attempts = time.monotonic() + _RETRY_WINDOW, 0
        while True:
            try:
                return (yield from self._attempt(call))
            except Problem as problem:
                attempts += 1
                pause = _backoff(problem, attempts)
                if not _is_transient(problem) or attempts == _MAX_ATTEMPTS or time.monotonic() + pause > end:
                    raise
            yield Pause(pause)

    def _attempt(self, call: _Call) -> Operation[Reply]:
        """Make the call once, and once more if the host no longer accepts the cached token."""
        token, replace_at = self._token
        if time.time() < replace_at:
            reply = yield _authorized(call, token)
            if reply.status != 401:
                return _accepted(reply)
            self._token = ("", 0.0)
        token = yield from self._fetch_token(min(call.timeout, _REPLY_TIMEOUT))
        return _accepted((yield _authorized(call, token)))

    def _fetch_token(self, timeout: float) -> Operation[str]:
        # OAuth form-encodes both halves before they go into the header (RFC 6749, section 2.3.1).
        credentials = f"{quote_plus(self._login.client_id)}:{quote_plus(self._login.client_secret)}"
        headers = {
            "Authorization": "Basic " + base64.b64encode(credentials.encode()).decode(),
            "Content-Type": "application/x-www-form-urlencoded",
        }
        reply = _accepted((yield Request("POST", "/connect/token", headers, b"grant_type=client_credentials", timeout)))
        token, lifetime = _decode(reply, lambda said: (said["access_token"], float(said.get("expires_in", 0))))
        if not token or not isinstance(token, str):
            raise _unexpected(reply)
        self._token = (token, time.time() + lifetime - _TOKEN_MARGIN)
        return token


def _route(transaction_id: str, name: str) -> str:
    return f"/api/transaction/{quote(transaction_id, safe='')}/{name}"


def _action(action: str, slots: Mapping[str, object]) -> dict[str, object]:
    return {"action_type": action, "slot_values": slot_texts(slots)}


def _encode(body: Mapping[str, object]) -> bytes:
    try:
        return json.dumps(body, ensure_ascii=False).encode()
    except UnicodeEncodeError:  # the host would read it as other text, and two different actions as one
        raise Problem("request_malformed", "a value is not valid Unicode; convert or escape it") from None


def _authorized(call: _Call, token: str) -> Request:
    headers = {"Authorization": f"Bearer {token}"}
    if call.body:
        headers["Content-Type"] = "application/json"
    return Request(call.method, call.path, headers, call.body, call.timeout)


def _accepted(reply: Reply) -> Reply:
    """Raise unless the status is 2xx. Reads the API's problems and OAuth's errors alike."""
    if reply.status // 100 == 2:
        return reply
    if reply.status // 100 == 3:
        target = reply.headers.get("Location", "")[:200]
        detail = f"the URL redirects to {target!r}, and redirects are not followed; use the host's final address"
        raise Problem("reply_unexpected", detail, reply.status)
    code = _decode(reply, lambda said: said.get("title") or said["error"])
    if not code or not isinstance(code, str):
        raise _unexpected(reply)
    detail = _decode(reply, lambda said: str(said.get("detail") or said.get("error_description", "")))
    raise Problem(code, detail, reply.status, _retry_after(reply))


def _decode(reply: Reply, read: Callable[[Mapping[str, Any]], T]) -> T:
    try:
        return read(json.loads(reply.body))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _unexpected(reply) from None


def _unexpected(reply: Reply) -> Problem:
    detail = (
        f"the reply (HTTP {reply.status}) is not one that Assent gives; "
        "check the URL and any proxy in front of the host"
    )
    return Problem("reply_unexpected", detail, reply.status, _retry_after(reply))


def _retry_after(reply: Reply) -> float:
    value = reply.headers.get("Retry-After", "")
    try:
        return int(value) if value.isdecimal() else parsedate_to_datetime(value).timestamp() - time.time()
    except ValueError:
        return 0


def _is_transient(problem: Problem) -> bool:
    return problem.code == "host_unreachable" or problem.status >= 500 or problem.status in (408, 429)


def _backoff(last: Problem, failures: int) -> float:
    """Return the pause after consecutive failures. It is jittered, so that callers do not all retry at once."""
    longest = min(_FIRST_BACKOFF * (1 << min(failures - 1, 8)), _MAX_BACKOFF)
    return max(random.uniform(longest / 2, longest), last.retry_after)


def _pause(seconds: float, deadline: float) -> Pause:
    return Pause(max(0, min(seconds, deadline - time.monotonic())))
