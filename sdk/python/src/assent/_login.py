"""Finds the host's address and a credential, where `assent ask` finds them."""

import ipaddress
import json
import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from assent._errors import LoginError


@dataclass(frozen=True)
class Login:
    """A host's address and a credential for it. `ca`, if set, has in PEM the only authorities to trust."""

    url: str
    client_id: str
    client_secret: str = field(repr=False)
    ca: str | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "url", _clean(self.url))
        object.__setattr__(self, "client_id", self.client_id.strip())
        object.__setattr__(self, "client_secret", self.client_secret.strip())
        _check_url(self.url)
        if not self.client_id or not self.client_secret:
            raise LoginError("a client id and secret are needed; `assent client add` on the host prints them")

    @classmethod
    def find(cls) -> Self:
        """Return the login in the environment, or else the one that `assent login` saved.

        The two are never mixed, so no variable can send the saved secret to another address.
        """
        url, client_id, secret = _variable("ASSENT_URL"), _variable("ASSENT_CLIENT_ID"), _secret()
        if client_id or secret:
            if not (url and client_id and secret):
                raise LoginError(
                    "set all of ASSENT_URL, ASSENT_CLIENT_ID and ASSENT_CLIENT_SECRET, "
                    "or unset the last two to use the saved login"
                )
            return cls(url, client_id, secret)
        saved = cls._saved()
        if url and _clean(url) != saved.url:
            raise LoginError(
                f"this machine is logged in to {saved.url}, not to the host in ASSENT_URL: "
                "unset that, or run assent login with it"
            )
        return saved

    @classmethod
    def _saved(cls) -> Self:
        path = settings_folder(sys.platform) / "assent" / "login.json"
        try:
            saved = json.loads(_read(path, 8 << 20))
            return cls(saved["url"], saved["client_id"], saved["client_secret"], saved.get("ca"))
        except FileNotFoundError:
            raise LoginError(
                "this machine is not logged in to an Assent host: run assent login URL, "
                "or set ASSENT_URL, ASSENT_CLIENT_ID and ASSENT_CLIENT_SECRET"
            ) from None
        except OSError as error:
            raise LoginError(f"read the saved login: {error}") from error
        except (ValueError, KeyError, TypeError, AttributeError):
            raise LoginError(f"{path} is damaged: run assent login URL again") from None


def settings_folder(platform: str) -> Path:
    """Return the folder that Go's os.UserConfigDir names, since that is where `assent login` writes."""
    if platform == "win32":
        variable, below = "APPDATA", ""
    elif platform == "darwin":
        variable, below = "HOME", "Library/Application Support"
    elif os.environ.get("XDG_CONFIG_HOME"):
        variable, below = "XDG_CONFIG_HOME", ""
    else:
        variable, below = "HOME", ".config"
    folder = Path(os.environ.get(variable, ""))
    if not folder.is_absolute():
        raise LoginError(f"the saved login cannot be found, because {variable} is not an absolute path")
    return folder / below


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
    except ValueError:
        valid = False
    if not valid:
        raise LoginError("the host's URL must start with http:// or https://, as in https://assent.example.com")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise LoginError("the host's URL must not contain credentials, a query or a fragment")
    if parts.scheme == "http" and not is_loopback(url):
        raise LoginError(
            f"anyone on the way to {parts.netloc} could forge an approval over plain HTTP: "
            "use the host's https:// address"
        )


def _secret() -> str:
    value, path = _variable("ASSENT_CLIENT_SECRET"), os.environ.get("ASSENT_CLIENT_SECRET_FILE")
    if not path:
        return value
    if value:
        raise LoginError("both ASSENT_CLIENT_SECRET and ASSENT_CLIENT_SECRET_FILE are set: unset one")
    try:
        value = _read(Path(path), 64 << 10).strip()
    except OSError as error:  # its text is left out: the "path" may be the secret itself, set by mistake
        raise LoginError(f"read the file that ASSENT_CLIENT_SECRET_FILE names: {error.strerror}") from None
    except ValueError:
        value = ""
    if not value or any(character in value for character in "\0\r\n"):
        raise LoginError(
            "the file that ASSENT_CLIENT_SECRET_FILE names must contain the value alone, on one line, saved as UTF-8"
        )
    return value


def _read(path: Path, limit: int) -> str:
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise ValueError("the file is too large")
    return content.decode("utf-8-sig")


def _variable(name: str) -> str:
    return os.environ.get(name, "").strip()


def _clean(url: str) -> str:
    return url.strip().rstrip("/")
