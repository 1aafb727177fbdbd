"""Does the I/O of an operation, with or without asyncio.

An operation is a generator that yields each request and pause, so its logic is written once for both.
Whatever interrupts a request or a pause is raised inside the generator.
"""

import asyncio
import ssl
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

import httpx

from assent._errors import LoginError, Problem
from assent._login import Login, is_loopback

T = TypeVar("T")

_CONNECT_TIMEOUT = 2.5
_MAX_REPLY = 16 << 20


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    headers: Mapping[str, str] = field(repr=False)
    body: bytes = field(repr=False)
    timeout: float


@dataclass(frozen=True)
class Pause:
    seconds: float


@dataclass
class Reply:
    """An HTTP response. It may come from a proxy instead of the host."""

    status: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytearray = field(default_factory=bytearray, repr=False)


Operation = Generator[Request | Pause, Reply, T]


class Transport:
    """Follows no redirect. It keeps no connection, so threads, event loops and forks can share it."""

    def __init__(self, login: Login) -> None:
        self._url = login.url
        self._tls = _tls_context(login.ca)
        self._use_proxy = not is_loopback(login.url)

    def run(self, operation: Operation[T]) -> T:
        try:
            step = next(operation)
            while True:
                try:
                    reply = self._perform(step)
                except BaseException as error:
                    step = operation.throw(error)
                else:
                    step = operation.send(reply)
        except StopIteration as end:
            value: T = end.value
            return value

    async def run_async(self, operation: Operation[T]) -> T:
        try:
            step = next(operation)
            while True:
                try:
                    reply = await self._perform_async(step)
                except BaseException as error:
                    step = operation.throw(error)
                else:
                    step = operation.send(reply)
        except StopIteration as end:
            value: T = end.value
            return value

    def _perform(self, step: Request | Pause) -> Reply:
        if isinstance(step, Pause):
            time.sleep(step.seconds)
            return Reply()
        end = time.monotonic() + step.timeout
        with (
            self._failures_as_problems(),
            httpx.Client(verify=self._tls, trust_env=self._use_proxy, timeout=_timeout(step)) as http,
            http.stream(step.method, self._url + step.path, headers=step.headers, content=step.body) as response,
        ):
            reply = Reply(response.status_code, response.headers)
            for chunk in response.iter_bytes():
                _append(reply, chunk, end)
            return reply

    async def _perform_async(self, step: Request | Pause) -> Reply:
        if isinstance(step, Pause):
            await asyncio.sleep(step.seconds)
            return Reply()
        end = time.monotonic() + step.timeout
        with self._failures_as_problems():
            async with (
                httpx.AsyncClient(verify=self._tls, trust_env=self._use_proxy, timeout=_timeout(step)) as http,
                http.stream(step.method, self._url + step.path, headers=step.headers, content=step.body) as response,
            ):
                reply = Reply(response.status_code, response.headers)
                async for chunk in response.aiter_bytes():
                    _append(reply, chunk, end)
                return reply

    @contextmanager
    def _failures_as_problems(self) -> Iterator[None]:
        try:
            yield
        except httpx.HTTPError as error:
            if _is_untrusted(error):
                detail = f"{self._url}: {error}; check the URL, or trust the certificate's authority"
                raise Problem("host_untrusted", detail) from error
            cause = str(error) or type(error).__name__
            detail = f"no reply from {self._url} ({cause}); check the URL and that the host is running"
            raise Problem("host_unreachable", detail) from error


def _timeout(request: Request) -> httpx.Timeout:
    return httpx.Timeout(request.timeout, connect=min(_CONNECT_TIMEOUT, request.timeout))


def _append(reply: Reply, chunk: bytes, end: float) -> None:
    reply.body += chunk
    if len(reply.body) > _MAX_REPLY:
        detail = "the reply is over 16 MiB; check that the URL is an Assent host's"
        raise Problem("reply_unexpected", detail, reply.status)
    if time.monotonic() > end:  # httpx limits each read, and not their sum
        raise httpx.ReadTimeout("timed out")


def _is_untrusted(error: BaseException | None) -> bool:
    if error is None:
        return False
    return isinstance(error, ssl.SSLCertVerificationError) or _is_untrusted(error.__cause__ or error.__context__)


def _tls_context(ca: str | None) -> ssl.SSLContext:
    if not ca:
        context = httpx.create_ssl_context()
        context.load_default_certs()  # httpx alone leaves out the system's, and with them a company's own
        return context
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN  # as in Go, the authority need not be a root
    try:
        context.load_verify_locations(cadata=ca)
    except (ssl.SSLError, TypeError):
        raise LoginError(
            "the authority's certificate is damaged: run assent login URL --ca FILE with a valid one"
        ) from None
    return context
