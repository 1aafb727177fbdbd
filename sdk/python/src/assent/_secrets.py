"""Masks secrets in slots, which go to the approvers' chats and the audit log. The names are `assent ask`'s."""

import re
from collections.abc import Mapping

from assent._values import STARS, Json, shown_json

# Matches a name's lower-case words, joined by underscores.
_SECRET_NAME = re.compile(
    r"(?!(no|ask|with|use|show|print|skip|reset|generate|prompt|require|has|is|allow)_)"  # a setting about a secret
    r"(.*(password|passwd|passphrase|secret|token|(api|auth|access|secret)key|(pg|ssh|store|key|require)pass)"
    r"|(.*_)?(pass|pw|pwd|pat|cookie|authorization)"
    r"|(.*_)?(api|access|secret|private|signing|encryption|master|license|auth|account|app|application|subscription)_key)"
    r"(_(prod|production|staging|dev|test|old|new|base|value|confirm|confirmation))*"
)
_WORD = re.compile(r"[A-Z]*[a-z]+|[A-Z]+")
_NOT_SECRET = re.compile(r"\s*|(?i:true|false|yes|no|on|off|null|none)|(~|\.{0,2})/[a-z0-9_./-]*")
_PLAIN_WORD = re.compile(r"[A-Za-z_-]{1,19}")

# The secret is whichever group matched. No group can contain a quote or a shell operator, and so hide a command.
_FORMATS = re.compile(
    r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|sk-|[sr]k_(?:live|test)_|whsec_|npm_|pypi-|hf_|AIza)([\w-]{20,})"
    r"|\b(?:AKIA|ASIA)([A-Z0-9]{16})\b"
    r"|(?<![\w-])eyJ([\w-]{8,}\.[\w-]{8,}\.[\w-]{8,})"
    r"|\d{8,10}:(AA[\w-]{30,})"
    r"|hooks\.slack\.com/services/\w+/\w+/(\w{20,})"
    r"|://[\w.%+~-]*:([\w.%+~!$*,:=@^-]+)@"
    r"|PRIVATE KEY-----\s+((?:[\w+/]{60,}\r?\n)+[\w+/=]+)\s+-----END",
    re.ASCII,
)


def mask_slots(slots: Mapping[str, object]) -> dict[str, Json]:
    """Return the values with stars for what has a secret's name or a well-known format, at any depth."""
    return {name: _mask(name, shown_json(value, name)) for name, value in slots.items()}


def _mask(name: str, value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _mask(key, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_mask(name, item) for item in value]
    if _is_secret(name, str(value)):
        return STARS
    return _FORMATS.sub(_star_group, value) if isinstance(value, str) else value


def _is_secret(name: str, text: str) -> bool:
    if name.lower() in ("token", "secret") and _PLAIN_WORD.fullmatch(text):  # it names one, as in token="USDC"
        return False
    return bool(_SECRET_NAME.fullmatch("_".join(_WORD.findall(name)).lower())) and not _NOT_SECRET.fullmatch(text)


def _star_group(match: re.Match[str]) -> str:
    start, end = match.span(match.lastindex or 0)
    return match.string[match.start() : start] + STARS + match.string[end : match.end()]
