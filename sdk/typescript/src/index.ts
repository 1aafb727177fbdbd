/** Run a function only after named people approve it on an Assent host. */

export { Client, type CallOptions, type WaitOptions } from "./client.js";
export { AssentError, Denied, LoginError, NotApproved, Problem, VerificationError } from "./errors.js";
export { guard, type Guarded, type GuardOptions } from "./guard.js";
export { findLogin, type Login } from "./login.js";
export { verifyReceipt, type Approver, type ExpectedReceipt, type Receipt } from "./receipt.js";
export type { BreakGlass, Change, Confirmation, Outcome, RequestOptions, Result, Step, Unreachable } from "./transaction.js";
export type { Slots } from "./values.js";
export { verifyWebhook, type WebhookEvent } from "./webhook.js";
