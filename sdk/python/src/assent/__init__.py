"""Run a function only after named people approve it on an Assent host."""

from assent._client import AsyncClient, Client
from assent._errors import AssentError, Denied, LoginError, NotApproved, Problem, VerificationError
from assent._guard import Guarded, GuardOptions, guard
from assent._login import Login
from assent._transaction import BreakGlass, Change, Confirmation, Outcome, RequestOptions, Result, Step, Unreachable

__all__ = [
    "AssentError",
    "AsyncClient",
    "BreakGlass",
    "Change",
    "Client",
    "Confirmation",
    "Denied",
    "GuardOptions",
    "Guarded",
    "Login",
    "LoginError",
    "NotApproved",
    "Outcome",
    "Problem",
    "RequestOptions",
    "Result",
    "Step",
    "Unreachable",
    "VerificationError",
    "guard",
]
