/** Checks a host's receipts without the host. */

import { createPublicKey, verify, type JsonWebKey, type KeyObject } from "node:crypto";

import { VerificationError } from "./errors.js";
import { readExceptions, type Exceptions, type ExceptionsJson } from "./transaction.js";
import { slotTexts, type Slots } from "./values.js";

const clockSlackSeconds = 60; // how far the host's clock may be ahead before an age means nothing

/** One approval. `person` is empty for an unregistered account, which only a step open to anyone admits. */
export interface Approver {
  step: string;
  person: string;
  account: string;
  time: Date;
}

/** What was approved, and by whom. It is evidence: only consuming makes an action run once. */
export interface Receipt extends Exceptions {
  transactionId: string;
  clientId: string;
  action: string;
  slots: Record<string, string>;
  question: string;
  binding: string;
  requester: string;
  approvers: Approver[];
  grant: string;
  policyHash: string;
  issuedAt: Date;
}

export interface ExpectedReceipt {
  clientId: string;
  action: string;
  /** If this is left out, the receipt must have no binding. Null admits any. */
  binding?: string | null;
  /** These need not name every slot, but must name one that was lowered. A blank value or null demands that the slot had none. */
  slots?: Slots;
  /** All of these people must have approved. Whoever broke the glass does not count. */
  approvers?: readonly string[];
  maxAgeSeconds?: number;
  refuseBreakGlass?: boolean;
}

interface Claims extends ExceptionsJson {
  transaction_id: string;
  client_id: string;
  action_type: string;
  slot_values: Record<string, string> | null;
  slot_types?: Record<string, string>;
  question: string;
  binding?: string;
  requester?: string;
  approvers: { step: string; person?: string; account: string; time: string }[] | null;
  grant?: string;
  policy_hash: string;
  iat?: number;
}

/**
 * Returns the receipt if one of `keys` signed it and it says all that is expected; else throws a `VerificationError`.
 * `keys` is the text that `Client.keys` returns.
 */
export function verifyReceipt(token: string, keys: string, expected: ExpectedReceipt): Receipt {
  const claims = signedClaims(token.trim(), readKeys(keys));
  const receipt = toReceipt(claims);
  const { binding = "", slots = {}, approvers = [], maxAgeSeconds } = expected;
  const failures: string[] = [];
  const expect = (passed: boolean, failure: string): unknown => passed || failures.push(failure);

  expect(receipt.clientId === expected.clientId, "it is for another client");
  expect(receipt.action.toLowerCase() === expected.action.toLowerCase(), "it is for another action");
  expect(binding === null || binding === receipt.binding, "it has another binding");
  expect(!(expected.refuseBreakGlass && receipt.breakGlass), "it was confirmed by breaking the glass");
  const texts = slotTexts(slots);
  for (const name of Object.keys(slots)) {
    expect(slotEquals(claims.slot_types?.[name], receipt.slots[name] ?? "", texts[name] ?? ""), `the slot ${name} differs`);
  }
  for (const name of Object.keys(receipt.changes)) {
    expect(Object.hasOwn(slots, name), `the slot ${name} was lowered: name the value that you will use`);
  }
  const approved = receipt.approvers.map((a) => a.person).filter((person) => person !== "" && person !== receipt.breakGlass?.person);
  for (const person of approvers) expect(approved.includes(person), `"${person}" did not approve`);
  if (maxAgeSeconds !== undefined) {
    const age = (Date.now() - receipt.issuedAt.getTime()) / 1000;
    expect(age <= maxAgeSeconds, "it is too old");
    expect(age >= -clockSlackSeconds, "it is dated ahead: check this machine's clock and the host's");
  }
  if (failures.length > 0) throw new VerificationError(failures.join("; "));
  return receipt;
}

function readKeys(text: string): Map<unknown, KeyObject> {
  try {
    const { keys } = JSON.parse(text.trim()) as { keys: JsonWebKey[] };
    const usable = keys.filter(({ kty, crv }) => kty === "OKP" && crv === "Ed25519");
    return new Map(usable.map((key) => [key.kid, createPublicKey({ key, format: "jwk" })]));
  } catch {
    throw new VerificationError("the keys are not a JSON Web Key Set, as assent receipt keys prints");
  }
}

function signedClaims(token: string, keys: Map<unknown, KeyObject>): Claims {
  const [head = "", payload = "", signature = "", ...extra] = token.split(".");
  const signed = Buffer.from(signature, "base64url");
  // One receipt has one spelling.
  if (extra.length > 0 || signed.toString("base64url") !== signature) throw new VerificationError("this is not a whole receipt");
  const { alg, typ, kid } = readPart(head) as Record<string, unknown>;
  // The host signs its other tokens with the same keys.
  if (alg !== "EdDSA" || typ !== "assent-receipt+jwt") throw new VerificationError("this token is not a receipt");
  const key = keys.get(kid);
  if (!key) throw new VerificationError("its key is unknown: another host signed it, or the host has a new key");
  if (!verify(null, Buffer.from(`${head}.${payload}`), key, signed)) {
    throw new VerificationError("the receipt was altered, or the host did not sign it");
  }
  return readPart(payload) as Claims;
}

function readPart(part: string): unknown {
  try {
    return JSON.parse(Buffer.from(part, "base64url").toString()) ?? {};
  } catch {
    throw new VerificationError("this is not a whole receipt");
  }
}

function toReceipt(claims: Claims): Receipt {
  if (typeof claims.iat !== "number") throw new VerificationError("the receipt has no time");
  return {
    transactionId: claims.transaction_id,
    clientId: claims.client_id,
    action: claims.action_type,
    slots: claims.slot_values ?? {},
    question: claims.question,
    binding: claims.binding ?? "",
    requester: claims.requester ?? "",
    approvers: (claims.approvers ?? []).map(({ step, person = "", account, time }) => ({ step, person, account, time: new Date(time) })),
    grant: claims.grant ?? "",
    policyHash: claims.policy_hash,
    issuedAt: new Date(claims.iat * 1000),
    ...readExceptions(claims),
  };
}

/** Reports whether the host would have stored `want` as `got`. */
function slotEquals(type: string | undefined, got: string, want: string): boolean {
  const trimmed = want.trim();
  if (!trimmed || !got) return trimmed === got;
  switch (type) {
    case "string":
    case "enum":
      return got === want.normalize("NFC");
    case "number":
      return got === storedNumber(trimmed);
    case "boolean":
      return got === trimmed.toLowerCase();
    case "datetime":
      return got === storedTime(trimmed.toUpperCase());
    default:
      return got === want;
  }
}

/** Works on the digits, since the host keeps more of them than a number does. */
function storedNumber(text: string): string | undefined {
  const [, sign, whole, fraction] = /^([+-]?)(\d+)(\.\d+)?$/.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = BigInt(whole).toString() + trimFraction(fraction);
  return sign === "-" && digits !== "0" ? `-${digits}` : digits;
}

function storedTime(text: string): string | undefined {
  const [, second = "", fraction, zone = ""] = /^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)(\.\d+)?(Z|[+-]\d\d:\d\d)$/.exec(text) ?? [];
  const time = new Date(second + zone);
  // Date would take 30 February for a day in March.
  if (Number.isNaN(time.getTime()) || !new Date(`${second}Z`).toISOString().startsWith(second)) return undefined;
  return time.toISOString().replace(".000", trimFraction(fraction));
}

function trimFraction(fraction = ""): string {
  return fraction.replace(/\.?0+$/, "");
}
