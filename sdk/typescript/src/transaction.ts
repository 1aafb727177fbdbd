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

/** The point that a pending transaction has reached. Unless `pushed` is set, somebody has to open `url`. */
export interface Step {
  index: number;
  count: number;
  name: string;
  waitingFor: string[];
  pushed: boolean;
  url: string;
}

export interface Result {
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

interface ResultJson {
  outcome: Outcome;
  reason?: string | null;
  note?: string | null;
  step?: Omit<Step, "waitingFor"> & { waiting_for: string[] | null };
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
    },
    receipt,
    unusable,
    revision,
  };
}
