/** Guards a function: ask, wait, consume, and only then run. */

import { createHash, createHmac } from "node:crypto";

import { Client, maxTimerMs, type CallOptions } from "./client.js";
import { Denied, NotApproved, Problem } from "./errors.js";
import { findLogin, type Login } from "./login.js";
import { maskSlots } from "./secrets.js";
import type { Confirmation, RequestOptions, Result } from "./transaction.js";
import { canonicalJson, copy, slotTexts, type Slots } from "./values.js";

const outageGraceMs = 60_000; // how long after the deadline a wait continues while the host is unreachable

/** By default each property of the input is shown in the slot of its name, with stars for what is recognised as a secret. */
export interface GuardOptions<Input> {
  /** Properties, such as secrets, that the approval covers but that never leave this process. */
  hidden?: readonly (keyof Input & string)[];
  /** Makes the slots from the input without its hidden properties. The approval still covers what it leaves out. */
  slots?: (input: Input) => Slots;
  /** A number property that an approver may lower. The function then gets the approved number in its place. */
  lowerable?: keyof Input & string;
  /** Further fields of each request. */
  request?: Omit<RequestOptions, "binding" | "idempotencyKey" | "acceptChanges">;
  /** Is told who is being waited for, and the link to show them. */
  onPending?: (result: Result) => unknown;
  login?: Login;
}

/** Every property is required, because a default inside the function would be on no card. */
export interface Guarded<Input, Output> {
  (input: Required<Input>, options?: CallOptions): Promise<Output>;
  /** Asks about a call without waiting. */
  ask(input: Required<Input>): Promise<Confirmation>;
  /** Waits for what `ask` began, in any process, and runs the call. The input must be the same. */
  resume(transactionId: string, input: Required<Input>, options?: CallOptions): Promise<Output>;
}

/**
 * Returns a function that runs `run` only after people approve its input, and once for each approval. A call that is
 * not approved rejects with `Denied` or `NotApproved`, and one that the host refuses with a `Problem`.
 */
export function guard<Input extends object, Output>(
  action: string,
  run: (input: Input) => Output,
  options: GuardOptions<NoInfer<Input>> = {},
): Guarded<Input, Awaited<Output>> {
  const held = new Guard(action, options);
  const guarded = async (input: Input, { signal }: CallOptions = {}): Promise<Awaited<Output>> =>
    await run(await held.call(input).authorize(signal));
  return Object.assign(guarded, {
    ask: async (input: Input) => await held.call(input).ask(),
    resume: async (id: string, input: Input, { signal }: CallOptions = {}): Promise<Awaited<Output>> =>
      await run(await held.call(input).resume(id, signal)),
  });
}

/** An action, and how to ask about its calls. */
export class Guard<Input extends object> {
  #connection: { client: Client; secret: string } | undefined;

  constructor(
    readonly action: string,
    readonly options: GuardOptions<Input>,
  ) {}

  /** The same input in the same `step` of an agent belongs to the same transaction, in any process. */
  call(given: Input, step?: string): Call<Input> {
    const { client, secret } = (this.#connection ??= connect(this.options.login ?? findLogin()));
    if (typeof given !== "object" || Array.isArray(given)) throw new TypeError("a guarded function takes one object");
    const input = copy(given, "input");
    // The hash is keyed, so that nobody who reads the audit log can test guesses at a hidden property.
    const binding = `hmac-sha256:${createHmac("sha256", secret).update(canonicalJson(input)).digest("hex")}`;
    const idempotencyKey = step && createHash("sha256").update(canonicalJson([step, this.action, binding])).digest("hex");
    return new Call(this, client, input, this.#slots(copy(input, "input")), { binding, idempotencyKey });
  }

  #slots(input: Input): Slots {
    const hidden: readonly string[] = this.options.hidden ?? [];
    const shown = Object.fromEntries(Object.entries(input).filter(([name]) => !hidden.includes(name)));
    const slots = slotTexts(maskSlots(this.options.slots?.(copy(shown, "input") as Input) ?? shown));
    const name = this.options.lowerable;
    if (name && slots[name] !== slotTexts({ [name]: input[name] })[name]) {
      throw new TypeError(`${name} can be lowered only if the slot of that name shows it as it is`);
    }
    return slots;
  }
}

function connect(login: Login): { client: Client; secret: string } {
  return { client: new Client(login), secret: login.clientSecret.trim() };
}

/** One call of a guarded function. It has its own copy of the input, and gives that out only for a consumed approval. */
export class Call<Input extends object> {
  constructor(
    private readonly guard: Guard<Input>,
    private readonly client: Client,
    private readonly input: Input,
    private readonly slots: Slots,
    private readonly identity: { binding: string; idempotencyKey: string | undefined },
  ) {}

  ask(): Promise<Confirmation> {
    const { request, lowerable } = this.guard.options;
    return this.client.create(this.guard.action, this.slots, { ...request, ...this.identity, acceptChanges: lowerable ? true : undefined });
  }

  /** Asks, and returns the state without waiting. If the host refuses these values it returns undefined. */
  async check(): Promise<Result | undefined> {
    try {
      const result = await this.client.result((await this.ask()).transactionId);
      if (result.outcome === "pending") await this.guard.options.onPending?.(result);
      return result;
    } catch (error) {
      if (error instanceof Problem && [400, 422].includes(error.status)) return undefined;
      throw error;
    }
  }

  /** Asks, waits and consumes. An abort withdraws the question, unless a replay of the step could rejoin it. */
  async authorize(signal: AbortSignal | undefined): Promise<Input> {
    signal?.throwIfAborted();
    const created = await this.ask(); // not aborted, or the id of a transaction to withdraw could be lost
    try {
      return await this.consume(await this.wait(created, signal), signal);
    } catch (error) {
      if (signal?.aborted && !this.identity.idempotencyKey) {
        await this.client.cancel(created.transactionId).catch(() => undefined); // it expires by itself
      }
      throw error;
    }
  }

  async resume(id: string, signal: AbortSignal | undefined): Promise<Input> {
    return this.consume(await this.client.wait(id, { signal, onPending: this.guard.options.onPending }), signal);
  }

  /** Gives up only if the host is unreachable after the deadline, so that a wrong clock shortens nobody's time. */
  private async wait({ transactionId, expiresAt }: Confirmation, signal: AbortSignal | undefined): Promise<Result> {
    for (;;) {
      const late = AbortSignal.timeout(Math.min(Math.max(expiresAt.getTime() - Date.now(), 0) + outageGraceMs, maxTimerMs));
      try {
        const either = AbortSignal.any(signal ? [signal, late] : [late]);
        return await this.client.wait(transactionId, { signal: either, onPending: this.guard.options.onPending });
      } catch (error) {
        if (!late.aborted) throw error;
      }
      const result = await this.client.result(transactionId, { signal });
      if (result.outcome !== "pending") return result;
    }
  }

  private async consume(result: Result, signal: AbortSignal | undefined): Promise<Input> {
    if (result.outcome !== "confirmed") throw result.reason === "denied" ? new Denied(result) : new NotApproved(result);
    const lowered = this.lowered(result);
    const slots = { ...this.slots, ...lowered }; // so the host also checks that no conversion has rounded
    await this.client.consume(result.transactionId, this.guard.action, slots, { binding: this.identity.binding, signal });
    return { ...this.input, ...lowered };
  }

  /** Returns each changed property, in the type that it was given in. */
  private lowered(result: Result): Slots {
    const { lowerable } = this.guard.options;
    const entries = Object.entries(result.changes).map(([name, { approved }]): [string, unknown] => {
      const type = name === lowerable && typeof this.input[lowerable];
      if (type === "number") return [name, Number(approved)];
      if (type === "string") return [name, approved];
      if (type === "bigint" && /^\d+$/.test(approved)) return [name, BigInt(approved)];
      throw new NotApproved(result);
    });
    return Object.fromEntries(entries);
  }
}
