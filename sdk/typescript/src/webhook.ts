/** Checks a host's webhooks, which are signed as Standard Webhooks specifies. */

import { createHmac, timingSafeEqual } from "node:crypto";

import { VerificationError } from "./errors.js";

const toleranceSeconds = 300; // the host dates each attempt anew, so an older request is a replay

/** Events arrive at least once and in any order. */
export interface WebhookEvent {
  /** The same on every attempt. */
  id: string;
  type: string;
  /** The audit entry. */
  data: { transaction_id?: string; [field: string]: unknown };
  link: string | undefined;
}

type RequestHeaders = Headers | Readonly<Record<string, string | string[] | undefined>>;

/**
 * Returns the event if the host signed it within five minutes; else throws a `VerificationError`. `body` must be the
 * request's body as it came, and `secret` the webhook's, which starts with `whsec_`.
 */
export function verifyWebhook(body: string | Uint8Array, headers: RequestHeaders, secret: string): WebhookEvent {
  const [id, sent] = [header(headers, "webhook-id"), header(headers, "webhook-timestamp")];
  const expected = Buffer.from(`v1,${createHmac("sha256", key(secret)).update(`${id}.${sent}.`).update(body).digest("base64")}`);
  const signatures = header(headers, "webhook-signature").split(" ").map((signature) => Buffer.from(signature));
  if (!signatures.some((given) => given.length === expected.length && timingSafeEqual(given, expected))) {
    throw new VerificationError("the webhook was altered, or the host did not sign it with this secret");
  }
  if (!(Math.abs(Date.now() / 1000 - Number(sent)) <= toleranceSeconds)) {
    throw new VerificationError("the webhook was not sent within five minutes: it is a replay, or a clock is wrong");
  }
  const { type, data, link } = JSON.parse(Buffer.from(body).toString()) as WebhookEvent;
  return { id, type, data, link };
}

function header(headers: RequestHeaders, name: string): string {
  const all = Symbol.iterator in headers ? [...headers] : Object.entries(headers);
  return all.find(([found]) => found.toLowerCase() === name)?.[1]?.toString() ?? "";
}

function key(secret: string): Buffer {
  const bytes = Buffer.from(/^whsec_([A-Za-z0-9+/]+=*)$/.exec(secret.trim())?.[1] ?? "", "base64");
  if (bytes.length < 24) throw new TypeError("a webhook's secret is whsec_ and the base64 of at least 24 bytes");
  return bytes;
}
