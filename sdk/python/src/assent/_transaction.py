"""A transaction as its caller sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Self, TypedDict, get_args

Outcome = Literal["pending", "confirmed", "declined", "expired", "failed"]


class RequestOptions(TypedDict, total=False):
    """The optional fields of a request, named as in the HTTP API."""

    ttl_seconds: int
    idempotency_key: str
    binding: str
    requester: str
    accept_changes: bool
    """Lets an approver lower a number. Read `Result.changes`, and do no more than was approved."""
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
class Unreachable:
    """Why a person has no card: `no_account`, `blocked`, `rejected`, or `away`, which has `until`."""

    person: str
    cause: str
    until: datetime | None

    @classmethod
    def from_json(cls, said: Mapping[str, Any]) -> Self:
        return cls(said["person"], said["cause"], datetime.fromisoformat(said["until"]) if "until" in said else None)


@dataclass(frozen=True)
class Step:
    """The point that a pending transaction has reached. Unless `pushed` is set, somebody has to open `url`."""

    index: int
    count: int
    name: str
    waiting_for: tuple[str, ...]
    pushed: bool
    url: str
    unreachable: tuple[Unreachable, ...] = ()

    @classmethod
    def from_json(cls, step: Mapping[str, Any]) -> Self:
        people = tuple(step["waiting_for"] or ())
        unreachable = tuple(map(Unreachable.from_json, step.get("unreachable", ())))
        return cls(step["index"], step["count"], step["name"], people, step["pushed"], step["url"], unreachable)


@dataclass(frozen=True)
class Change:
    """A number that an approver lowered."""

    asked: str
    approved: str


def read_changes(said: Mapping[str, Any]) -> dict[str, Change]:
    """Return the changes in a result or a receipt, by slot."""
    return {slot: Change(change["asked"], change["approved"]) for slot, change in said.get("changes", {}).items()}


@dataclass(frozen=True)
class BreakGlass:
    """Who confirmed a request in an emergency, without the approvals of `skipped_steps`, and why."""

    person: str
    account: str
    reason: str
    time: datetime
    skipped_steps: tuple[str, ...]


def read_break_glass(said: Mapping[str, Any]) -> BreakGlass | None:
    """Return the broken glass in a result or a receipt."""
    if (glass := said.get("break_glass")) is None:
        return None
    time = datetime.fromisoformat(glass["time"])
    return BreakGlass(glass["person"], glass["account"], glass["reason"], time, tuple(glass["skipped_steps"] or ()))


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
    changes: Mapping[str, Change] = field(default_factory=dict, hash=False)
    """What was approved in place of what was asked for, by slot. Only that can be consumed."""
    by_policy: bool = False
    """The policy confirmed it, and nobody was asked."""
    break_glass: BreakGlass | None = None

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
            changes=read_changes(reply),
            by_policy=reply.get("by_policy", False),
            break_glass=read_break_glass(reply),
        )
