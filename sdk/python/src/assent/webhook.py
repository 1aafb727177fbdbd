"""Checks a host's webhooks, which are signed as Standard Webhooks specifies."""

import base64
import hmac
import json
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from assent._errors import VerificationError

__all__ = ["Event", "verify"]

_TOLERANCE = 300  # seconds; the host dates each attempt anew, so an older request is a replay


@dataclass(frozen=True)
class Event:
    """Events arrive at least once and in any order. `id` is the same on every attempt; `data` is the audit entry."""

    id: str
    type: str
    data: Mapping[str, Any]
    link: str | None


def verify(body: bytes, headers: Mapping[str, str], secret: str) -> Event:
    """Return the event if the host signed it within five minutes; else raise `VerificationError`.

    `body` must be the request's bytes as they came, and `secret` the webhook's, which starts with `whsec_`.
    """
    key = _key(secret)
    found = {name.lower(): value for name, value in headers.items()}
    event_id, sent, signatures = (found.get(f"webhook-{name}", "") for name in ("id", "timestamp", "signature"))
    digest = hmac.digest(key, f"{event_id}.{sent}.".encode(errors="replace") + body, "sha256")
    expected = b"v1," + base64.b64encode(digest)
    if not any(hmac.compare_digest(given, expected) for given in signatures.encode(errors="replace").split()):
        raise VerificationError("the webhook was altered, or the host did not sign it with this secret")
    if not sent.isdecimal() or abs(time.time() - int(sent)) > _TOLERANCE:
        raise VerificationError("the webhook was not sent within five minutes: it is a replay, or a clock is wrong")
    event = json.loads(body)
    return Event(event_id, event["type"], event["data"], event.get("link"))


def _key(secret: str) -> bytes:
    prefix, _, encoded = secret.strip().partition("_")
    key = base64.b64decode(encoded, validate=True)
    if prefix != "whsec" or len(key) < 24:
        raise ValueError("a webhook's secret is whsec_ and the base64 of at least 24 bytes")
    return key
