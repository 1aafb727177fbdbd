"""The API's calls, one by one. Each retries transient failures for a few seconds, and raises `Problem`."""

from collections.abc import Callable, Mapping
from typing import Unpack

from assent._api import Api
from assent._login import Login
from assent._transaction import Confirmation, RequestOptions, Result
from assent._transport import Transport


class Connection:
    """One host's API, and the means to reach it."""

    def __init__(self, login: Login | None) -> None:
        self.login = login or Login.find()
        self.api = Api(self.login)
        self.transport = Transport(self.login)


class Client:
    """Calls one host, by default the one that `Login.find` names. Threads can share it, and it needs no closing."""

    def __init__(self, login: Login | None = None) -> None:
        connection = Connection(login)
        self._api, self._run = connection.api, connection.transport.run

    def create(
        self, action: str, slots: Mapping[str, object] | None = None, **options: Unpack[RequestOptions]
    ) -> Confirmation:
        """Start a transaction. Its own retries never ask twice; to repeat it safely, set `idempotency_key`."""
        return self._run(self._api.create(action, slots or {}, options))

    def result(self, transaction_id: str) -> Result:
        """Return the transaction as it stands now."""
        return self._run(self._api.result(transaction_id))

    def wait(
        self, transaction_id: str, *, timeout: float | None = None, on_pending: Callable[[Result], object] | None = None
    ) -> Result:
        """Return the final result, through outages and restarts of the host, or raise `TimeoutError`.

        `on_pending` is called with the pending transaction at first and after each change.
        """
        return self._run(self._api.wait(transaction_id, timeout, on_pending))

    def consume(
        self, transaction_id: str, action: str, slots: Mapping[str, object] | None = None, *, binding: str = ""
    ) -> None:
        """Use up a confirmed transaction for the action that is about to run. Only one call returns."""
        self._run(self._api.consume(transaction_id, action, slots or {}, binding))

    def cancel(self, transaction_id: str) -> Result:
        """End a pending transaction as failed. One that has already ended keeps its outcome."""
        return self._run(self._api.cancel(transaction_id))

    def keys(self) -> str:
        """Return the host's public keys, for `assent.receipt.verify`."""
        return self._run(self._api.keys())


class AsyncClient:
    """`Client` for asyncio."""

    def __init__(self, login: Login | None = None) -> None:
        connection = Connection(login)
        self._api, self._run = connection.api, connection.transport.run_async

    async def create(
        self, action: str, slots: Mapping[str, object] | None = None, **options: Unpack[RequestOptions]
    ) -> Confirmation:
        """See `Client.create`."""
        return await self._run(self._api.create(action, slots or {}, options))

    async def result(self, transaction_id: str) -> Result:
        """See `Client.result`."""
        return await self._run(self._api.result(transaction_id))

    async def wait(self, transaction_id: str, *, on_pending: Callable[[Result], object] | None = None) -> Result:
        """See `Client.wait`. Limit it with `asyncio.timeout`."""
        return await self._run(self._api.wait(transaction_id, None, on_pending))

    async def consume(
        self, transaction_id: str, action: str, slots: Mapping[str, object] | None = None, *, binding: str = ""
    ) -> None:
        """See `Client.consume`."""
        await self._run(self._api.consume(transaction_id, action, slots or {}, binding))

    async def cancel(self, transaction_id: str) -> Result:
        """See `Client.cancel`."""
        return await self._run(self._api.cancel(transaction_id))

    async def keys(self) -> str:
        """See `Client.keys`."""
        return await self._run(self._api.keys())
