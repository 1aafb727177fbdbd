/** The host's API: tokens, retries and long polls. Every call is safe to repeat. */

import { randomUUID } from "node:crypto";
import { setTimeout } from "node:timers/promises";

import { Problem } from "./errors.js";
import { checkLogin, findLogin, type Login } from "./login.js";
import { accepted, decode } from "./reply.js";
import { readConfirmation, readResult, requestFields } from "./transaction.js";
import type { Confirmation, RequestOptions, Result } from "./transaction.js";
import { Transport, type HttpRequest, type Reply } from "./transport.js";
import { slotTexts, type Slots } from "./values.js";

const replyTimeoutMs = 8000;
const maxAttempts = 4;
const retryWindowMs = 5000; // no attempt starts later than this after the first
const firstBackoffMs = 200;
const maxBackoffMs = 3000;
const tokenMarginMs = 60_000; // how long before its end a token is replaced
const longPollSeconds = 50; // under the minute that common proxies allow
const minPollIntervalMs = 1000; // the least time between polls that bring no news

export interface CallOptions {
  /** Ends the call, which then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

export interface WaitOptions extends CallOptions {
  /** Is called with the pending transaction at first and after each change. */
  onPending?: ((result: Result) => unknown) | undefined;
}

/** Calls one host. Each call retries transient failures for a few seconds, and rejects with a `Problem`. */
export class Client {
  readonly #login: Login;
  readonly #transport: Transport;
  #token: { value: string; replaceAt: number } | undefined;
  #reached = false; // the host has created a transaction at this address

  constructor(login: Login = findLogin()) {
    this.#login = checkLogin(login);
    this.#transport = new Transport(this.#login);
  }

  /** Starts a transaction. Its own retries never ask twice; to repeat it safely, set `idempotencyKey`. */
  async create(action: string, slots: Slots = {}, options: RequestOptions & CallOptions = {}): Promise<Confirmation> {
    const fields = requestFields({ ...options, idempotencyKey: options.idempotencyKey || randomUUID() });
    const body = encode({ ...fields, action_type: action, slot_values: slotTexts(slots), qr: false });
    const reply = await this.#retry({ ...request("POST", "/api/transaction/confirmation", options), body });
    const created = decode(reply, readConfirmation);
    this.#reached = true;
    return created;
  }

  /** Returns the transaction as it stands now. */
  async result(id: string, options: CallOptions = {}): Promise<Result> {
    return decode(await this.#retry(request("GET", route(id, "result"), options)), (json) => readResult(id, json));
  }

  /** Ends a pending transaction as failed. One that has already ended keeps its outcome. */
  async cancel(id: string, options: CallOptions = {}): Promise<Result> {
    return decode(await this.#retry(request("POST", route(id, "cancel"), options)), (json) => readResult(id, json));
  }

  /** Uses up a confirmed transaction for the action that is about to run. Only one call succeeds. */
  async consume(id: string, action: string, slots: Slots = {}, options: { binding?: string } & CallOptions = {}): Promise<void> {
    const body = encode({ action_type: action, slot_values: slotTexts(slots), binding: options.binding, key: randomUUID() });
    const reply = await this.#retry({ ...request("POST", route(id, "consume"), options), body });
    // A status of 200 alone is no permission: some proxies answer anything with it.
    decode(reply, (json) => ((json as { consumed: unknown }).consumed === true ? true : undefined));
  }

  /** Returns the host's public keys, for `verifyReceipt`. */
  async keys(options: CallOptions = {}): Promise<string> {
    const reply = accepted(await this.#transport.send(request("GET", "/.well-known/jwks", options)));
    return decode(reply, (json) => (Array.isArray((json as { keys: unknown }).keys) ? reply.body : undefined));
  }

  /** Returns the final result, through outages and restarts of the host. It returns only an outcome that the host gave. */
  async wait(id: string, options: WaitOptions = {}): Promise<Result> {
    for (let last: Result | undefined; ; ) {
      const start = performance.now();
      const result = await this.#poll(id, last, options);
      if (result.outcome !== "pending") return result;
      if (result.revision === last?.revision) await sleep(start + minPollIntervalMs - performance.now(), options);
      else await options.onPending?.(result);
      last = result;
    }
  }

  /** Polls until the host gives a result or a permanent error; with long polls, once it has answered here. */
  async #poll(id: string, last: Result | undefined, options: WaitOptions): Promise<Result> {
    const poll = request("GET", route(id, "result"), options);
    const seen = last !== undefined || (this.#reached && !options.onPending);
    if (seen) {
      poll.path += `?wait=${longPollSeconds}${last && options.onPending ? `&after=${last.revision}` : ""}`;
      poll.timeoutMs += longPollSeconds * 1000;
    }
    for (let failures = 1; ; failures++) {
      try {
        return decode(await this.#attempt(poll), (json) => readResult(id, json));
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        // Where the host has answered before, a strange reply is a proxy's error page during a restart.
        if (!isTransient(error) && !(seen && error.code === "reply_unexpected")) throw error;
        await sleep(backoffMs(error, failures), options);
      }
    }
  }

  async #retry(call: HttpRequest): Promise<Reply> {
    const end = performance.now() + retryWindowMs;
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#attempt(call);
      } catch (error) {
        if (!(error instanceof Problem) || !isTransient(error) || attempt === maxAttempts) throw error;
        const pause = backoffMs(error, attempt);
        if (performance.now() + pause > end) throw error;
        await sleep(pause, call);
      }
    }
  }

  /** Makes the call once, and once more if the host no longer accepts the cached token. */
  async #attempt(call: HttpRequest): Promise<Reply> {
    if (this.#token && Date.now() < this.#token.replaceAt) {
      const reply = await this.#transport.send(authorized(call, this.#token.value));
      if (reply.status !== 401) return accepted(reply);
      this.#token = undefined;
    }
    return accepted(await this.#transport.send(authorized(call, await this.#fetchToken(call))));
  }

  async #fetchToken(options: CallOptions): Promise<string> {
    // OAuth form-encodes both halves before they go into the header (RFC 6749, section 2.3.1).
    const credentials = [this.#login.clientId, this.#login.clientSecret].map(encodeURIComponent).join(":");
    const reply = await this.#transport.send({
      ...request("POST", "/connect/token", options),
      headers: { Authorization: `Basic ${btoa(credentials)}`, "Content-Type": "application/x-www-form-urlencoded" },
      body: "grant_type=client_credentials",
    });
    this.#token = decode(accepted(reply), (json) => {
      const { access_token: value, expires_in: seconds = 0 } = json as { access_token?: string; expires_in?: number };
      return value ? { value, replaceAt: Date.now() + seconds * 1000 - tokenMarginMs } : undefined;
    });
    return this.#token.value;
  }
}

function request(method: HttpRequest["method"], path: string, { signal }: CallOptions): HttpRequest {
  return { method, path, signal, timeoutMs: replyTimeoutMs };
}

function route(id: string, name: string): string {
  return `/api/transaction/${encodeURIComponent(id)}/${name}`;
}

function authorized(call: HttpRequest, token: string): HttpRequest {
  const type = call.body ? { "Content-Type": "application/json" } : undefined;
  return { ...call, headers: { ...type, Authorization: `Bearer ${token}` } };
}

/** Refuses text that the host would read as other text: two different actions must never be sent as one. */
function encode(body: object): string {
  return JSON.stringify(body, (_, value: unknown) => {
    if (typeof value !== "string" || value.isWellFormed()) return value;
    throw new Problem("request_malformed", "a value is not valid Unicode; convert or escape it");
  });
}

function isTransient({ code, status }: Problem): boolean {
  return code === "host_unreachable" || status >= 500 || status === 408 || status === 429;
}

/** Returns the pause after consecutive failures. It is jittered, so that callers do not all retry at once. */
function backoffMs(last: Problem, failures: number): number {
  const longest = Math.min(firstBackoffMs * 2 ** (failures - 1), maxBackoffMs);
  return Math.max((longest * (1 + Math.random())) / 2, last.retryAfterMs);
}

/** The longest delay that a timer takes. Node.js ends a longer one at once. */
export const maxTimerMs = 2_147_483_647;

async function sleep(ms: number, { signal }: CallOptions): Promise<void> {
  await setTimeout(Math.min(Math.max(ms, 0), maxTimerMs), undefined, { signal }).catch(() => signal?.throwIfAborted());
}
