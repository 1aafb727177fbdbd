"""Checks a host's receipts without the host."""

import base64
import json
import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

from assent._errors import VerificationError
from assent._transaction import BreakGlass, Change, read_break_glass, read_changes
from assent._values import slot_texts

__all__ = ["Approver", "Receipt", "verify"]

_CLOCK_SLACK = timedelta(minutes=1)  # how far the host's clock may be ahead before an age means nothing
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?", re.ASCII)
_TIME = re.compile(r"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(?:\.(\d+))?(Z|[+-]\d\d:\d\d)", re.ASCII)


@dataclass(frozen=True)
class Approver:
    """One approval. `person` is empty for an unregistered account, which only a step open to anyone admits."""

    step: str
    person: str
    account: str
    time: datetime


@dataclass(frozen=True)
class Receipt:
    """What was approved, and by whom. It is evidence: only consuming makes an action run once."""

    transaction_id: str
    client_id: str
    action: str
    slots: Mapping[str, str]
    question: str
    binding: str
    requester: str
    approvers: tuple[Approver, ...]
    grant: str
    policy_hash: str
    issued_at: datetime
    changes: Mapping[str, Change] = field(default_factory=dict)
    """What an approver lowered. `slots` has the approved value, and `question` the one asked for."""
    by_policy: bool = False
    """The policy confirmed it, and `approvers` is empty."""
    break_glass: BreakGlass | None = None
    """It was confirmed in an emergency, and `approvers` has only the approvals given before that."""


def verify(
    token: str,
    keys: str,
    *,
    client_id: str,
    action: str,
    binding: str | None = "",
    slots: Mapping[str, object] | None = None,
    approvers: Collection[str] = (),
    max_age: timedelta | None = None,
    refuse_break_glass: bool = False,
) -> Receipt:
    """Return the receipt if one of `keys` signed it and it says all that is expected; else raise `VerificationError`.

    `keys` is the text that `Client.keys` returns. A binding of None admits any. `slots` need not name every slot,
    but must name one that was lowered. A blank value or None demands that the slot had none.
    """
    try:
        claims = _signed_claims(token.strip(), _read_keys(keys))
        receipt = _receipt(claims)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise VerificationError("this is not a whole receipt") from None
    expected = dict.fromkeys(slots or {}, "") | slot_texts(slots or {})
    checks = {
        "it is for another client": receipt.client_id == client_id,
        "it is for another action": receipt.action.lower() == action.lower(),
        "it has another binding": binding in (None, receipt.binding),
        "it was confirmed by breaking the glass": not (refuse_break_glass and receipt.break_glass),
    }
    for name, want in expected.items():
        slot_type = claims.get("slot_types", {}).get(name)
        checks[f"the slot {name} differs"] = _slot_equals(slot_type, receipt.slots.get(name, ""), want)
    for name in receipt.changes:
        checks[f"the slot {name} was lowered: name the value that you will use"] = name in expected
    approved = {a.person for a in receipt.approvers} - {"", receipt.break_glass.person if receipt.break_glass else ""}
    for person in approvers:
        checks[f"{person!r} did not approve"] = person in approved
    if max_age is not None:
        age = datetime.now(UTC) - receipt.issued_at
        checks["it is too old"] = age <= max_age
        checks["it is dated ahead: check this machine's clock and the host's"] = age >= -_CLOCK_SLACK
    if failures := [failure for failure, passed in checks.items() if not passed]:
        raise VerificationError("; ".join(failures))
    return receipt


def _read_keys(keys: str) -> dict[str, Ed25519PublicKey]:
    try:
        return {
            key["kid"]: Ed25519PublicKey.from_public_bytes(_from_base64(key["x"]))
            for key in json.loads(keys.removeprefix("\ufeff"))["keys"]
            if (key.get("kty"), key.get("crv")) == ("OKP", "Ed25519")
        }
    except (ValueError, KeyError, TypeError, AttributeError):
        raise VerificationError("the keys are not a JSON Web Key Set, as assent receipt keys prints") from None


def _signed_claims(token: str, keys: Mapping[str, Ed25519PublicKey]) -> Any:
    head, payload, signature = token.split(".")
    header = json.loads(_from_base64(head))
    # The host signs its other tokens with the same keys.
    if (header.get("alg"), header.get("typ")) != ("EdDSA", "assent-receipt+jwt"):
        raise VerificationError("this token is not a receipt")
    if header.get("kid") not in keys:
        raise VerificationError("its key is unknown: another host signed it, or the host has a new key")
    try:
        keys[header["kid"]].verify(_from_base64(signature), f"{head}.{payload}".encode())
    except InvalidSignature:
        raise VerificationError("the receipt was altered, or the host did not sign it") from None
    return json.loads(_from_base64(payload))


def _from_base64(text: str) -> bytes:
    data = base64.urlsafe_b64decode(text + "==")
    if base64.urlsafe_b64encode(data).decode().rstrip("=") != text:  # one receipt has one spelling
        raise ValueError("not base64url")
    return data


def _receipt(claims: Mapping[str, Any]) -> Receipt:
    return Receipt(
        transaction_id=claims["transaction_id"],
        client_id=claims["client_id"],
        action=claims["action_type"],
        slots=claims["slot_values"] or {},
        question=claims["question"],
        binding=claims.get("binding", ""),
        requester=claims.get("requester", ""),
        approvers=tuple(
            Approver(a["step"], a.get("person", ""), a["account"], datetime.fromisoformat(a["time"]))
            for a in claims["approvers"] or ()
        ),
        grant=claims.get("grant", ""),
        policy_hash=claims["policy_hash"],
        issued_at=datetime.fromtimestamp(claims["iat"], UTC),
        changes=read_changes(claims),
        by_policy=claims.get("by_policy", False),
        break_glass=read_break_glass(claims),
    )


def _slot_equals(slot_type: str | None, got: str, want: str) -> bool:
    """Report whether the host would have stored want as got."""
    trimmed = want.strip()
    if not trimmed or not got:
        return trimmed == got
    match slot_type:
        case "string" | "enum":
            return got == unicodedata.normalize("NFC", want)
        case "number":
            return bool(_NUMBER.fullmatch(trimmed)) and Decimal(got) == Decimal(trimmed)
        case "boolean":
            return got == trimmed.lower()
        case "datetime":
            return _instant(got) == _instant(trimmed.upper())
    return got == want


def _instant(text: str) -> tuple[datetime, str] | None:
    """Return the second and its fraction apart, since the host keeps nanoseconds and datetime does not."""
    parts = _TIME.fullmatch(text)
    try:
        return (datetime.fromisoformat(parts[1] + parts[3]), (parts[2] or "").rstrip("0")) if parts else None
    except ValueError:
        return None
