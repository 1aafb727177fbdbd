/** Masks secrets in slots, which go to the approvers' chats and the audit log. The names are `assent ask`'s. */

import { copy, type Slots } from "./values.js";

const stars = "***";

const anyOf = (...patterns: RegExp[]): string => patterns.map(({ source }) => source).join("|");

// These match a name's lower-case words, joined by underscores.
const settingName = /^(no|ask|with|use|show|print|skip|reset|generate|prompt|require|has|is|allow)_/;
const qualifiers = /(_(prod|production|staging|dev|test|old|new|base|value|confirm|confirmation))+$/;
const secretName = new RegExp(
  anyOf(
    /(password|passwd|passphrase|secret|token|(api|auth|access|secret)key|(pg|ssh|store|key|require)pass)$/,
    /(^|_)(pass|pw|pwd|pat|cookie|authorization)$/,
    /(^|_)(api|access|secret|private|signing|encryption|master|license|auth|account|app|application|subscription)_key$/,
  ),
);

const keyword = /^(\s*|true|false|yes|no|on|off|null|none)$/i;
const path = /^(~|\.{0,2})\/[a-z0-9_./-]*$/;

// The secret is the match, which cannot contain a quote or a shell operator, and so hide a command.
const formats = new RegExp(
  anyOf(
    /(?<=\b(gh[pousr]_|github_pat_|glpat-|xox[abeprs]-|xapp-|sk-|[sr]k_(live|test)_|whsec_|npm_|pypi-|hf_|AIza))[\w-]{20,}/,
    /(?<=\b(AKIA|ASIA))[A-Z0-9]{16}\b/,
    /(?<=(?<![\w-])eyJ)[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/,
    /(?<=\d{8}:)AA[\w-]{30,}/,
    /(?<=hooks\.slack\.com\/services\/\w+\/\w+\/)\w{20,}/,
    /(?<=:\/\/[\w.%+~-]*:)[\w.%+~!$*,:=@^-]+(?=@)/,
    /(?<=PRIVATE KEY-----\r?\n)([\w+/]{60,}\r?\n)+[\w+/=]+(?=\s+-----END)/,
  ),
  "g",
);

/** Returns the values with stars for what has a secret's name or a well-known format, at any depth. */
export function maskSlots(slots: Slots): Slots {
  return mask("", copy(slots, "slots")) as Slots;
}

function mask(name: string, value: unknown): unknown {
  if (typeof value === "string") return isSecret(name, value) ? stars : value.replace(formats, stars);
  if (typeof value === "number" || typeof value === "bigint") return isSecret(name, value.toString()) ? stars : value;
  if (Array.isArray(value)) return value.map((item) => mask(name, item));
  if (typeof value !== "object" || value === null || value instanceof Date) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mask(key, item)]));
}

function isSecret(name: string, text: string): boolean {
  if (/^(token|secret)$/i.test(name) && /^[a-z_-]{1,19}$/i.test(text)) return false; // it names one, as in token: "USDC"
  const words = (name.match(/[A-Z]*[a-z]+|[A-Z]+/g) ?? []).join("_").toLowerCase().replace(qualifiers, "");
  return secretName.test(words) && !settingName.test(words) && !keyword.test(text) && !path.test(text);
}
