"""A transaction as its caller sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, Self, TypedDict, get_args

Outcome = Literal["pending", "confirmed", "declined", "expired", "failed"]


class RequestOptions(TypedDict, total=False):
    """The optional fields of a request, named as in the HTTP API."""

    ttl_seconds: int
    idempotency_key: str
    binding: str
    requester: str
    expected_identities: Mapping[str, str]
    allowed_channel_types: Sequence[str]
    requested_channel_type: str
    locale: str
    time_zone: str
    correlation_id: str
    client_context: str


@dataclass(frozen=True)
class Confirmation:
    """A new transaction. `url` opens its first step."""

    transaction_id: str
    question: str
    url: str
    expires_at: datetime

    @classmethod
    def from_json(cls, reply: Mapping[str, Any]) -> Self:
        if not reply["transaction_id"]:
            raise ValueError("no transaction id")
        expires_at = datetime.fromisoformat(reply["expires_at"])
        return cls(reply["transaction_id"], reply["question"], reply["channel_entry"]["url"], expires_at)


@dataclass(frozen=True)
class Step:
    """The point that a pending transaction has reached. Unless `pushed` is set, somebody has to open `url`."""

    index: int
    count: int
    name: str
    waiting_for: tuple[str, ...]
    pushed: bool
    url: str

    @classmethod
    def from_json(cls, step: Mapping[str, Any]) -> Self:
        people = tuple(step["waiting_for"] or ())
        return cls(step["index"], step["count"], step["name"], people, step["pushed"], step["url"])


@dataclass(frozen=True)
class Result:
    """A transaction's state. Only `confirmed` allows the action, and only after it is consumed."""

    transaction_id: str
    outcome: Outcome
    reason: str | None
    note: str | None
    step: Step | None
    receipt: str | None
    unusable: bool
    revision: int

    @classmethod
    def from_json(cls, transaction_id: str, reply: Mapping[str, Any]) -> Self:
        if reply["outcome"] not in get_args(Outcome):
            raise ValueError("unknown outcome")
        return cls(
            transaction_id=transaction_id,
            outcome=reply["outcome"],
            reason=reply.get("reason"),
            note=reply.get("note"),
            step=Step.from_json(reply["step"]) if reply.get("step") else None,
            receipt=reply.get("receipt"),
            unusable=reply.get("unusable", False),
            revision=reply.get("revision", 0),
        )
