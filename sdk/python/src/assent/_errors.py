"""The errors that callers catch. Each keeps its arguments in `args`, so that task queues can pickle it."""

from assent._transaction import Result


class AssentError(Exception):
    """The base of this package's errors."""


class LoginError(AssentError):
    """There is no usable address and credential for a host."""


class VerificationError(AssentError):
    """A receipt or a webhook does not prove what was expected."""


class Problem(AssentError):
    """The host's refusal of a call, or `host_unreachable`, `host_untrusted` or `reply_unexpected`.

    `code` is stable. `status` is the HTTP status, or 0 if there was no reply.
    """

    def __init__(self, code: str, detail: str, status: int = 0, retry_after: float = 0) -> None:
        super().__init__(code, detail, status, retry_after)
        self.code = code
        self.detail = detail
        self.status = status
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}"


class NotApproved(AssentError):
    """The transaction ended without an approval that the call could use, so the function did not run."""

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result
        self.note = result.note

    def __str__(self) -> str:
        if lowered := ", ".join(f"{slot} to {change.approved}" for slot, change in self.result.changes.items()):
            return f"The action did not run: an approver lowered {lowered}, which this call cannot take."
        ending = f"The action was not approved and did not run: {self.result.outcome} ({self.result.reason})."
        return f"{ending} The approver wrote: {self.note}" if self.note else ending


class Denied(NotApproved):
    """An approver said no. `note` is what they wrote, if anything."""


def is_refusal(error: Exception) -> bool:
    """Report whether the error is the final answer to one call, and not a fault that a retry could outlast."""
    return isinstance(error, NotApproved) or (isinstance(error, Problem) and error.status in (400, 409, 422))
