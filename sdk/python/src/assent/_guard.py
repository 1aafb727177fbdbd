"""Guards a function: ask, wait, consume, and only then run."""

import asyncio
import copy
import functools
import hashlib
import hmac
import inspect
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, Concatenate, ParamSpec, Protocol, Self, TypedDict, TypeVar, Unpack, cast, overload

from assent._client import Connection
from assent._errors import Denied, NotApproved, Problem
from assent._login import Login
from assent._secrets import mask_slots
from assent._transaction import Confirmation, RequestOptions, Result
from assent._transport import Operation
from assent._values import canonical_json, slot_texts

P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)

_OUTAGE_GRACE = 60  # how long after the deadline a wait continues while the host is unreachable


class GuardOptions(TypedDict, total=False):
    """By default each argument is shown in the slot of its name, with stars for what is recognised as a secret."""

    hidden: Collection[str]
    """Arguments, such as secrets, that the approval covers but that never leave this process."""
    ignore: Collection[str]
    """Arguments, such as a connection, that are passed on as they are. The approval does not cover them."""
    slots: Callable[[Mapping[str, Any]], Mapping[str, object]]
    """Makes the slots from the other arguments. The approval still covers those that it leaves out."""
    lowerable: str
    """A number argument that an approver may lower. The function then gets the approved number in its place."""
    request: RequestOptions
    """Further fields of each request. The guard sets the binding and the idempotency key itself."""
    on_pending: Callable[[Result], object]
    """Is told who is being waited for, and the link to show them."""
    login: Login


class Guard:
    """A function, and the action that approves its calls."""

    def __init__(self, action: str, function: Callable[..., Any], options: GuardOptions) -> None:
        if inspect.isasyncgenfunction(function):
            raise TypeError("an async generator cannot be guarded: guard a coroutine that returns it")
        self.action = action
        self.function = function
        self.name: str = getattr(function, "__qualname__", type(function).__qualname__)
        self.options = options
        self.signature = inspect.signature(function)
        self.hidden = set(options.get("hidden", ()))
        self.ignored = set(options.get("ignore", ()))
        if unknown := (self.hidden | self.ignored) - self.signature.parameters.keys():
            # A misspelt secret would be shown.
            raise TypeError(f"{self.name} has no parameter {min(unknown)!r} to hide or ignore")
        if {"binding", "idempotency_key"} & options.get("request", {}).keys():
            raise TypeError("a guard sets the binding and the idempotency key itself")
        if "accept_changes" in options.get("request", {}):
            raise TypeError("to accept changes, name the argument that may be lowered in `lowerable`")
        self.lowerable = options.get("lowerable")
        if self.lowerable and self.lowerable not in self.signature.parameters.keys() - self.hidden - self.ignored:
            raise TypeError(f"{self.name} shows no parameter {self.lowerable!r} that could be lowered")
        if inspect.iscoroutinefunction(options.get("on_pending")):
            raise TypeError("on_pending is not awaited: pass a plain function, which can start a task")

    def covered(self, arguments: Mapping[str, object]) -> dict[str, object]:
        """Return the arguments that an approval covers: all but the ignored ones and a method's instance or class."""
        covered = {name: value for name, value in arguments.items() if name not in self.ignored}
        first = next(iter(arguments), "")
        if first in ("self", "cls") and first in covered:
            if self._is_method_of(covered[first]):
                del covered[first]
            elif first == "self":  # as in shop.refund.ask(order), where each argument would take the place before it
                raise TypeError(f"the first argument of {self.name} is not its instance: pass the instance first")
        return covered

    def _is_method_of(self, value: object) -> bool:
        classes = type(value).__mro__ + (value.__mro__ if isinstance(value, type) else ())
        return self.name.rpartition(".")[0] in (base.__qualname__ for base in classes)

    @functools.cached_property
    def connection(self) -> Connection:
        """Made at the first call, so that importing a guarded function needs no login."""
        return Connection(self.options.get("login"))

    def wrap(self, authorize: Callable[["Call"], Operation[None]]) -> Callable[..., Any]:
        """Return the function, changed to run only after `authorize` has returned."""

        def guarded(*args: object, **kwargs: object) -> object:
            call = Call(self, args, kwargs)
            self.connection.transport.run(authorize(call))
            return call.run()

        async def guarded_async(*args: object, **kwargs: object) -> object:
            call = Call(self, args, kwargs)
            await self.connection.transport.run_async(authorize(call))
            return await call.run()

        return functools.wraps(self.function)(guarded_async if inspect.iscoroutinefunction(self.function) else guarded)


class Call:
    """One call of a guarded function. It has its own copy of the arguments, which nothing can change meanwhile."""

    def __init__(self, guard: Guard, args: Sequence[object], kwargs: Mapping[str, object]) -> None:
        self._guard = guard
        self._api = guard.connection.api
        self._bound = guard.signature.bind(*args, **kwargs)
        self._bound.apply_defaults()
        covered = guard.covered(self._bound.arguments)
        canonical_json(covered)  # names an argument that is not data, which deepcopy would not
        covered = copy.deepcopy(covered)
        self._bound.arguments.update(covered)
        shown = self._shown(covered)
        slots = guard.options["slots"](copy.deepcopy(shown)) if "slots" in guard.options else shown
        self._slots = slot_texts(mask_slots(slots))
        if (name := guard.lowerable) and self._slots.get(name) != slot_texts({name: covered[name]}).get(name):
            raise TypeError(f"{name!r} can be lowered only if the slot of that name shows it as it is")
        # The hash is keyed, so that nobody who reads the audit log can test guesses at a hidden argument.
        secret = guard.connection.login.client_secret.encode()
        message = f"{guard.name} {canonical_json(covered)}".encode()
        self._binding = "hmac-sha256:" + hmac.new(secret, message, "sha256").hexdigest()

    def _shown(self, covered: Mapping[str, Any]) -> dict[str, Any]:
        shown: dict[str, Any] = {}
        for name, value in covered.items():
            if name in self._guard.hidden:
                continue
            is_kwargs = self._guard.signature.parameters[name].kind is inspect.Parameter.VAR_KEYWORD
            values = value if is_kwargs else {name: value}
            if twice := shown.keys() & values.keys():
                raise TypeError(f"two arguments are named {min(twice)!r}, and a card can show only one")
            shown.update(values)
        return shown

    def ask(self, step: str | None = None) -> Operation[Confirmation]:
        """Create the transaction. The same call in the same step of an agent gets the same one again."""
        request = self._guard.options.get("request", {}).copy()
        request["binding"] = self._binding
        if self._guard.lowerable:
            request["accept_changes"] = True
        if step is not None:
            identity = canonical_json({"step": step, "action": self._guard.action, "binding": self._binding})
            request["idempotency_key"] = hashlib.sha256(identity.encode()).hexdigest()
        return self._api.create(self._guard.action, self._slots, request)

    def check(self, transaction_id: str) -> Operation[Result]:
        """Return the transaction's state without waiting."""
        result = yield from self._api.result(transaction_id)
        if result.outcome == "pending" and "on_pending" in self._guard.options:
            self._guard.options["on_pending"](result)
        return result

    def authorize(self, step: str | None = None) -> Operation[None]:
        """Ask, wait and consume. An interrupt withdraws the question, unless a replay of the step could rejoin it."""
        created = yield from self.ask(step)
        try:
            result = yield from self._wait(created)
        except (KeyboardInterrupt, SystemExit, asyncio.CancelledError):
            if step is None:
                with suppress(Problem):  # it expires by itself
                    yield from self._api.cancel(created.transaction_id)
            raise
        yield from self.consume(result)

    def resume(self, transaction_id: str) -> Operation[None]:
        result = yield from self._api.wait(transaction_id, None, self._guard.options.get("on_pending"))
        yield from self.consume(result)

    def _wait(self, created: Confirmation) -> Operation[Result]:
        """Give up only if the host is unreachable after the deadline, so that a wrong clock shortens nobody's time."""
        while True:
            timeout = max(created.expires_at.timestamp() - time.time(), 0) + _OUTAGE_GRACE
            with suppress(TimeoutError):
                on_pending = self._guard.options.get("on_pending")
                return (yield from self._api.wait(created.transaction_id, timeout, on_pending))
            result = yield from self._api.result(created.transaction_id)
            if result.outcome != "pending":
                return result

    def consume(self, result: Result) -> Operation[None]:
        """Return only if the host has spent its confirmation on the very arguments that `run` will pass."""
        if result.outcome != "confirmed":
            raise Denied(result) if result.reason == "denied" else NotApproved(result)
        lowered = self._lowered(result)
        slots = self._slots | slot_texts(lowered)  # so the host also checks that no conversion has rounded
        yield from self._api.consume(result.transaction_id, self._guard.action, slots, self._binding)
        self._bound.arguments.update(lowered)

    def _lowered(self, result: Result) -> dict[str, object]:
        """Return each changed argument, in the type that the function expects."""
        lowered: dict[str, object] = {}
        for name, change in result.changes.items():
            if name != self._guard.lowerable:
                raise NotApproved(result)
            is_float = self._guard.signature.parameters[name].annotation in (float, "float")
            kind = float if is_float else type(self._bound.arguments[name])
            if kind not in (int, float, Decimal, str) or (kind is int and not change.approved.isdecimal()):
                raise NotApproved(result)
            lowered[name] = kind(change.approved)
        return lowered

    def run(self) -> Any:
        return self._guard.function(*self._bound.args, **self._bound.kwargs)


class Guarded(Protocol[P, R_co]):
    """A guarded function. On a method, pass the instance to `ask`, `ask_async` and `resume` yourself."""

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R_co: ...

    def ask(self, *args: P.args, **kwargs: P.kwargs) -> Confirmation:
        """Ask about a call without waiting."""

    async def ask_async(self, *args: P.args, **kwargs: P.kwargs) -> Confirmation:
        """`ask` for asyncio."""

    def resume(self, transaction_id: str, /, *args: P.args, **kwargs: P.kwargs) -> R_co:
        """Wait for what `ask` began, in any process, and run the call. The arguments must be the same."""

    @overload
    def __get__(self, instance: None, owner: type, /) -> Self: ...
    @overload
    def __get__(
        self: "Guarded[Concatenate[Any, Q], R]", instance: object, owner: type | None = None, /
    ) -> Callable[Q, R]: ...


def guard(action: str, **options: Unpack[GuardOptions]) -> Callable[[Callable[P, R]], Guarded[P, R]]:
    """Make a function or coroutine run only after people approve its arguments, and once for each approval.

    A call that is not approved raises `Denied` or `NotApproved`, and one that the host refuses raises `Problem`.
    """

    def decorate(function: Callable[P, R]) -> Guarded[P, R]:
        held = Guard(action, function, options)

        def ask(*args: object, **kwargs: object) -> Confirmation:
            return held.connection.transport.run(Call(held, args, kwargs).ask())

        async def ask_async(*args: object, **kwargs: object) -> Confirmation:
            return await held.connection.transport.run_async(Call(held, args, kwargs).ask())

        def resume(transaction_id: str, /, *args: object, **kwargs: object) -> object:
            return held.wrap(lambda call: call.resume(transaction_id))(*args, **kwargs)

        guarded = held.wrap(Call.authorize)
        vars(guarded).update(ask=ask, ask_async=ask_async, resume=resume)
        return cast(Guarded[P, R], guarded)

    return decorate
