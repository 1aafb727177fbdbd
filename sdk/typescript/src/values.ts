/** Turns values into slot text, and into the JSON from which a binding is made. */

/** Values by slot name. Arrays and plain objects are shown as JSON; null and undefined are left out. */
export type Slots = Readonly<Record<string, unknown>>;

/** Returns a deep copy of plain data. It refuses anything else, which a card could not show in full. */
export function copy<T>(value: T, name: string): T {
  if (typeof value === "number" && !Number.isFinite(value)) throw new TypeError(`${name} is not a finite number`);
  if (value === null || ["undefined", "boolean", "number", "bigint", "string"].includes(typeof value)) return value;
  if (value instanceof Date && !Number.isNaN(value.getTime())) return new Date(value) as T;
  if (Array.isArray(value)) return Array.from(value, (item: unknown) => copy(item, name)) as T;
  if (typeof value === "object" && [null, Object.prototype].includes(Object.getPrototypeOf(value) as object)) {
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copy(item, `${name}.${key}`)])) as T;
  }
  throw new TypeError(`${name} cannot be shown to an approver: pass strings, numbers, booleans, dates, arrays and plain objects`);
}

/** Returns each value as a card shows it. */
export function slotTexts(slots: Slots): Record<string, string> {
  const given = Object.entries(copy(slots, "slots")).filter(([, value]) => value !== null && value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [name, text(value)]));
}

/** Returns text that is the same for equal values in any process. The value must have passed `copy`. */
export function canonicalJson(value: unknown): string {
  if (typeof value === "bigint") return value.toString();
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(",")}]`;
  if (typeof value !== "object" || value === null || value instanceof Date) return JSON.stringify(value ?? null);
  const members = Object.entries(value).filter(([, item]) => item !== undefined);
  members.sort(([a], [b]) => (a < b ? -1 : 1));
  return `{${members.map(([key, item]) => `${JSON.stringify(key)}:${canonicalJson(item)}`).join(",")}}`;
}

function text(value: unknown): string {
  if (typeof value === "string") return value;
  if (value instanceof Date) return value.toISOString();
  // A number slot takes no exponent.
  if (typeof value === "number") return value.toLocaleString("en-US", { useGrouping: false, maximumSignificantDigits: 21 });
  return canonicalJson(value);
}
