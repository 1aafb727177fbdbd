/** Tells the host's replies from anything else that answers at its address. */

import { Problem } from "./errors.js";
import type { Reply } from "./transport.js";

/** Throws unless the status is 2xx. It reads the API's problems and OAuth's errors alike. */
export function accepted(reply: Reply): Reply {
  const kind = Math.floor(reply.status / 100);
  if (kind === 2) return reply;
  if (kind === 3) {
    const target = JSON.stringify(reply.headers.location?.slice(0, 200) ?? "");
    const detail = `the URL redirects to ${target}, and redirects are not followed; use the host's final address`;
    throw new Problem("reply_unexpected", detail, reply.status);
  }
  throw decode(reply, (json) => {
    const said = json as Partial<Record<string, string>>;
    const [code, detail = ""] = [said.title ?? said.error, said.detail ?? said.error_description];
    return code && typeof code === "string" ? new Problem(code, detail, reply.status, retryAfterMs(reply)) : undefined;
  });
}

/** Returns what `read` makes of the reply's JSON. If `read` throws or returns undefined, the reply is not the host's. */
export function decode<T>(reply: Reply, read: (json: unknown) => T | undefined): T {
  try {
    const value = read(JSON.parse(reply.body));
    if (value !== undefined) return value;
  } catch {
    // reported below
  }
  const detail = `the reply (HTTP ${reply.status}) is not one that Assent gives; check the URL and any proxy in front of the host`;
  throw new Problem("reply_unexpected", detail, reply.status, retryAfterMs(reply));
}

function retryAfterMs(reply: Reply): number {
  const value = reply.headers["retry-after"] ?? "";
  return /^\d+$/.test(value) ? Number(value) * 1000 : Date.parse(value) - Date.now() || 0;
}
