import { guard } from "assent-client";

export const runs = [];

export const refund = guard(
  "refund",
  (input) => {
    runs.push(input);
    return "refunded";
  },
  { hidden: ["apiKey"] },
);

export async function resume(id, input) {
  return [await refund.resume(id, input), runs.length];
}
