/** A transaction as its caller sees it, and as the API writes it. */

const outcomes = ["pending", "confirmed", "declined", "expired", "failed"] as const;

/** Only `confirmed` allows the action, and only after it is consumed. */
export type Outcome = (typeof outcomes)[number];

/** The optional fields of a request. The HTTP API's reference describes them. */
export interface RequestOptions {
  ttlSeconds?: number;
  idempotencyKey?: string;
  binding?: string;
  requester?: string;
  /** Lets an approver lower a number. Read `Result.changes`, and do no more than was approved. */
  acceptChanges?: boolean;
  expectedIdentities?: Record<string, string>;
  allowedChannelTypes?: string[];
  requestedChannelType?: string;
  locale?: string;
  timeZone?: string;
  correlationId?: string;
  clientContext?: string;
}

/** A new transaction. `url` opens its first step. */
export interface Confirmation {
  transactionId: string;
  question: string;
  url: string;
  expiresAt: Date;
}

/** Why a person has no card: `no_account`, `blocked`, `rejected`, or `away`, which has `until`. */
export interface Unreachable {
  person: string;
  cause: string;
  until: Date | undefined;
}

/** The point that a pending transaction has reached. Unless `pushed` is set, somebody has to open `url`. */
export interface Step {
  index: number;
  count: number;
  name: string;
  waitingFor: string[];
  pushed: boolean;
  url: string;
  unreachable: Unreachable[];
}

/** A number that an approver lowered. */
export interface Change {
  asked: string;
  approved: string;
}

/** Who confirmed a request in an emergency, without the approvals of `skippedSteps`, and why. */
export interface BreakGlass {
  person: string;
  account: string;
  reason: string;
  time: Date;
  skippedSteps: string[];
}

/** How a confirmation differs from an approval, by its approvers, of all that was asked for. */
export interface Exceptions {
  /** What was approved in place of what was asked for, by slot. Only that can be consumed. */
  changes: Record<string, Change>;
  /** The policy confirmed it, and nobody was asked. */
  byPolicy: boolean;
  breakGlass: BreakGlass | undefined;
}

export interface Result extends Exceptions {
  transactionId: string;
  outcome: Outcome;
  reason: string | undefined;
  /** What the approver wrote with a denial. */
  note: string | undefined;
  step: Step | undefined;
  receipt: string | undefined;
  /** The approval has been consumed, or its time for use is over. */
  unusable: boolean;
  revision: number;
}

export function requestFields(options: RequestOptions): object {
  return {
    ttl_seconds: options.ttlSeconds,
    idempotency_key: options.idempotencyKey,
    binding: options.binding,
    requester: options.requester,
    accept_changes: options.acceptChanges,
    expected_identities: options.expectedIdentities,
    allowed_channel_types: options.allowedChannelTypes,
    requested_channel_type: options.requestedChannelType,
    locale: options.locale,
    time_zone: options.timeZone,
    correlation_id: options.correlationId,
    client_context: options.clientContext,
  };
}

interface ConfirmationJson {
  transaction_id: string;
  question: string;
  expires_at: string;
  channel_entry: { url: string };
}

export function readConfirmation(json: unknown): Confirmation | undefined {
  const said = json as ConfirmationJson;
  const expiresAt = new Date(said.expires_at);
  if (!said.transaction_id || Number.isNaN(expiresAt.getTime())) return undefined;
  return { transactionId: said.transaction_id, question: said.question, url: said.channel_entry.url, expiresAt };
}

export interface ExceptionsJson {
  changes?: Record<string, Change>;
  by_policy?: boolean;
  break_glass?: { person: string; account: string; reason: string; time: string; skipped_steps: string[] | null };
}

export function readExceptions({ changes = {}, by_policy: byPolicy = false, break_glass: glass }: ExceptionsJson): Exceptions {
  const breakGlass = glass && {
    person: glass.person,
    account: glass.account,
    reason: glass.reason,
    time: new Date(glass.time),
    skippedSteps: glass.skipped_steps ?? [],
  };
  return { changes, byPolicy, breakGlass };
}

interface ResultJson extends ExceptionsJson {
  outcome: Outcome;
  reason?: string | null;
  note?: string | null;
  step?: Omit<Step, "waitingFor" | "unreachable"> & {
    waiting_for: string[] | null;
    unreachable?: { person: string; cause: string; until?: string }[];
  };
  receipt?: string;
  unusable?: boolean;
  revision?: number;
}

export function readResult(transactionId: string, json: unknown): Result | undefined {
  const { outcome, reason, note, step, receipt, unusable = false, revision = 0 } = json as ResultJson;
  if (!outcomes.includes(outcome)) return undefined;
  return {
    transactionId,
    outcome,
    reason: reason ?? undefined,
    note: note ?? undefined,
    step: step && {
      index: step.index,
      count: step.count,
      name: step.name,
      waitingFor: step.waiting_for ?? [],
      pushed: step.pushed,
      url: step.url,
      unreachable: (step.unreachable ?? []).map(({ person, cause, until }) => ({ person, cause, until: until ? new Date(until) : undefined })),
    },
    receipt,
    unusable,
    revision,
    ...readExceptions(json as ResultJson),
  };
}
