import type { Result } from "./transaction.js";

/** The base of this package's errors. */
export class AssentError extends Error {
  override name = "AssentError";
}

/** There is no usable address and credential for a host. */
export class LoginError extends AssentError {
  override name = "LoginError";
}

/** A receipt or a webhook does not prove what was expected. */
export class VerificationError extends AssentError {
  override name = "VerificationError";
}

/** The host's refusal of a call, or `host_unreachable`, `host_untrusted` or `reply_unexpected`. */
export class Problem extends AssentError {
  override name = "Problem";

  constructor(
    /** Stable, such as `slot_value_invalid`. */
    readonly code: string,
    readonly detail: string,
    /** The HTTP status, or 0 if there was no reply. */
    readonly status: number = 0,
    readonly retryAfterMs: number = 0,
  ) {
    super(`${code}: ${detail}`);
  }
}

/** The transaction ended without an approval that the call could use, so the function did not run. */
export class NotApproved extends AssentError {
  override name = "NotApproved";
  readonly note: string | undefined;

  constructor(readonly result: Result) {
    const lowered = Object.entries(result.changes).map(([slot, { approved }]) => `${slot} to ${approved}`).join(", ");
    const ending = lowered
      ? `The action did not run: an approver lowered ${lowered}, which this call cannot take.`
      : `The action was not approved and did not run: ${result.outcome} (${result.reason ?? "no reason"}).`;
    super(result.note ? `${ending} The approver wrote: ${result.note}` : ending);
    this.note = result.note;
  }
}

/** An approver said no. `note` is what they wrote, if anything. */
export class Denied extends NotApproved {
  override name = "Denied";
}
