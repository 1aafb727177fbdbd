// Runs the shared cases for approval/client's tests: one job on each line of input, and one line of output for it.

import { createInterface } from "node:readline";

import { Client, guard, LoginError, Problem, VerificationError, verifyReceipt } from "assent-client";

function describe({ outcome, reason, note, unusable, step, changes, byPolicy, breakGlass }) {
  const parts = [outcome, reason, note, unusable && "unusable"];
  for (const { person, cause, until } of step?.unreachable ?? []) parts.push(person, cause, until.getTime() / 1000);
  for (const [slot, { asked, approved }] of Object.entries(changes)) parts.push(`${slot} ${asked} to ${approved}`);
  parts.push(byPolicy && "by policy", breakGlass && `by ${breakGlass.person}: ${breakGlass.reason}`);
  return parts.filter(Boolean).join(" ");
}

async function perform(client, { call, id, action, slots, binding, key, accept_changes: acceptChanges, ...receipt }) {
  switch (call) {
    case "connect":
      return "connected";
    case "create":
      return (await client.create(action, slots, { binding, idempotencyKey: key, acceptChanges })).transactionId;
    case "ask":
      return (await guard(action, () => {}).ask(slots)).transactionId;
    case "result":
    case "cancel":
    case "wait":
      return describe(await client[call](id));
    case "consume":
      await client.consume(id, action, slots, { binding });
      return "consumed";
    case "watch": {
      const seen = [];
      const end = await client.wait(id, { onPending: ({ step }) => seen.push(...step.waitingFor) });
      return [...seen, describe(end)].join(", ");
    }
    case "verify": {
      const { token, keys, client_id: clientId, approvers, max_age: maxAgeSeconds, refuse_break_glass: refuseBreakGlass } = receipt;
      return verifyReceipt(token, keys, { clientId, action, binding, slots, approvers, maxAgeSeconds, refuseBreakGlass }).transactionId;
    }
  }
}

function describeError(error) {
  if (error instanceof LoginError) return "no login";
  if (error instanceof VerificationError) return "refused";
  if (error instanceof Problem) return `problem ${error.code}`;
  throw error;
}

for await (const line of createInterface({ input: process.stdin })) {
  const { env, calls } = JSON.parse(line);
  Object.assign(process.env, env);
  const got = [];
  try {
    const client = new Client();
    for (const call of calls) got.push(await perform(client, call).catch(describeError));
  } catch (error) {
    got.push(describeError(error));
  }
  console.log(JSON.stringify(got));
}
