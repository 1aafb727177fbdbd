import assert from "node:assert/strict";
import { beforeEach, test } from "node:test";

import { Client, Denied, guard, verifyReceipt, verifyWebhook } from "assent-client";

import { inAnotherProcess, Order } from "./host.js";
import { refund, runs } from "./shop.js";

let order, input;
beforeEach(() => {
  order = new Order();
  input = { order: order.id, amount: 5, apiKey: "hunter2" };
  runs.length = 0;
});

test("runs only after approval, and a change while waiting does not reach the function", async () => {
  const items = [{ sku: "hat" }];
  const call = refund({ ...input, notify: false, items });
  items[0].sku = "piano";
  assert.match(await order.do("card"), /\[\{"sku":"hat"\}\]/);
  assert.deepEqual(runs, []);
  await order.do("approve");
  assert.equal(await call, "refunded");
  assert.deepEqual(runs, [{ ...input, notify: false, items: [{ sku: "hat" }] }]);
  assert.deepEqual(await order.shown(), [{ amount: "5", notify: "false", items: '[{"sku":"hat"}]' }]);
});

test("each call needs its own approval, and a denial has the note", async () => {
  await Promise.all([refund(input), order.do("approve")]);
  const denied = assert.rejects(refund(input), (error) => error instanceof Denied && error.note === "Once is enough");
  await Promise.all([denied, order.do("deny", "Once is enough")]);
  assert.equal(runs.length, 1);
});

test("a lowered call runs with the approved number", async () => {
  const upTo = guard("refund", ({ amount }) => amount, { lowerable: "amount" });
  for (const [amount, approved] of [[89.5, 20.1], [90n, 20n], ["89.5", "20.1"]]) {
    const [got] = await Promise.all([upTo({ order: order.id, amount }), order.do("lower", String(approved))]);
    assert.equal(got, approved);
  }
});

test("a call that cannot take the lower number does not run", async () => {
  const run = (given) => runs.push(given);
  const [upTo, whole] = [guard("refund", run, { lowerable: "amount" }), { order: order.id, amount: 90n }];
  const { transactionId } = await upTo.ask(whole);
  await order.do("lower", "20.5");
  await assert.rejects(upTo.resume(transactionId, whole), /lowered amount to 20.5/);
  await assert.rejects(guard("refund", run).resume(transactionId, whole), /lowered amount/);
  const inCents = guard("refund", run, { lowerable: "amount", slots: (given) => ({ ...given, amount: given.amount / 100n }) });
  await assert.rejects(inCents(whole), /as it is/);
  assert.deepEqual(runs, []);
});

test("waits through a restart", async () => {
  const call = refund(input);
  for (const command of ["card", "restart", "approve"]) await order.do(command);
  assert.equal(await call, "refunded");
  assert.equal((await order.shown()).length, 1);
});

test("another process resumes once", async () => {
  const { transactionId } = await refund.ask(input);
  await order.do("approve");
  const reordered = Object.fromEntries(Object.entries(input).reverse());
  assert.deepEqual(await inAnotherProcess("./shop.js", "resume", transactionId, reordered), ["refunded", 1]);
  await assert.rejects(refund.resume(transactionId, input), { code: "already_consumed" });
  assert.deepEqual(runs, []);
});

test("of many who resume at once, one runs", async () => {
  const { transactionId } = await refund.ask(input);
  const calls = [1, 2, 3].map(() => refund.resume(transactionId, input).catch((error) => error.code));
  await order.do("approve");
  assert.deepEqual((await Promise.all(calls)).sort(), ["already_consumed", "already_consumed", "refunded"]);
  assert.equal(runs.length, 1);
});

test("an approval covers every property, and a hidden one is not sent", async () => {
  const { transactionId } = await refund.ask(input);
  await order.do("approve");
  for (const change of [{ amount: 50 }, { amount: "5" }, { notify: null }, { apiKey: "other" }]) {
    await assert.rejects(refund.resume(transactionId, { ...input, ...change }), { code: "binding_mismatch" });
  }
  assert.deepEqual(runs, []);
  assert.doesNotMatch(JSON.stringify(await order.do("asked")), /hunter2/);
});

for (const [commands, error] of [
  [["card", "expire"], /NotApproved.*expired/],
  [["approve", "age"], /approval_stale/],
  [["approve", "void"], /NotApproved.*restored/],
]) {
  test(`nothing runs after ${commands.join(" and ")}`, async () => {
    const { transactionId } = await refund.ask(input);
    for (const command of commands) await order.do(command);
    await assert.rejects(refund.resume(transactionId, input), error);
    assert.deepEqual(runs, []);
  });
}

test("what no card can show asks nobody", async () => {
  for (const [change, error] of [
    [{ amount: NaN }, /input.amount is not a finite/],
    [{ amount: -1 }, /slot_value_invalid/],
    [{ items: [new Map()] }, /input.items cannot be shown/],
    [{ items: { toJSON: () => "hat" } }, /input.items.toJSON cannot be shown/],
    [{ items: "\ud800" }, /request_malformed/],
    [{ unknown: "x" }, /slot_undeclared/],
  ]) {
    await assert.rejects(refund({ ...input, ...change }), error);
  }
  assert.deepEqual([await order.shown(), runs], [[], []]);
});

test("slots of the caller's own, and further fields", async () => {
  const options = { slots: ({ id, cents }) => ({ order: id, amount: cents / 100n }), request: { correlationId: "c1" } };
  const [cents] = await Promise.all([guard("refund", ({ cents }) => cents, options)({ id: order.id, cents: 1000n }), order.do("approve")]);
  const [asked] = await order.do("asked");
  assert.deepEqual([cents, asked.slot_values.amount, asked.correlation_id], [1000n, "10", "c1"]);
});

test("secrets inside a value are masked and still covered", async () => {
  const items = (password) => [{ user: "shop", password, headers: { Authorization: ["Bearer abc"] }, noToken: 1 }];
  const { transactionId } = await refund.ask({ ...input, items: items(1234) });
  await order.do("approve");
  const [shown] = await order.shown();
  assert.equal(shown.items, '[{"headers":{"Authorization":["***"]},"noToken":1,"password":"***","user":"shop"}]');
  await assert.rejects(refund.resume(transactionId, { ...input, items: items(4321) }), { code: "binding_mismatch" });
  await refund.resume(transactionId, { ...input, items: items(1234) });
  assert.deepEqual(runs, [{ ...input, items: items(1234) }]);
});

test("a hidden property stays out of slots that are made from the whole input", async () => {
  const options = { hidden: ["iban"], slots: ({ order, amount, ...items }) => ({ order, amount, items }) };
  await guard("refund", () => {}, options).ask({ order: order.id, amount: 5, iban: "DE02", sku: "hat" });
  assert.deepEqual(await order.shown(), [{ amount: "5", items: '{"sku":"hat"}' }]);
});

test("an abort withdraws the question", async () => {
  const stop = new AbortController();
  const aborted = assert.rejects(refund(input, { signal: stop.signal }), /enough/);
  await order.do("card");
  stop.abort(new Error("enough"));
  await aborted;
  const [{ transaction_id: id }] = await order.do("asked");
  assert.deepEqual([(await new Client().result(id)).reason, runs], ["cancelled", []]);
});

test("the host's receipt and webhook verify", async (t) => {
  const [client, secret] = [new Client(), process.env.WEBHOOK_SECRET];
  const { transactionId } = await refund.ask(input);
  await order.do("approve");
  const { receipt } = await client.result(transactionId);
  const expected = { clientId: "shop", action: "refund", slots: { amount: 5, items: null }, binding: null };
  assert.equal(verifyReceipt(receipt, await client.keys(), expected).approvers[0].person, "manager");

  const { body, headers } = await order.do("webhook");
  const event = verifyWebhook(Buffer.from(body), headers, secret);
  assert.deepEqual([event.type, event.data.transaction_id], ["confirmed", transactionId]);
  assert.deepEqual(verifyWebhook(body, new globalThis.Headers(headers), secret), event);
  for (const forged of [[`${body} `, headers], [body, { ...headers, "Webhook-Id": "other" }], [body, {}]]) {
    assert.throws(() => verifyWebhook(...forged, secret), /altered/);
  }
  assert.throws(() => verifyWebhook(body, headers, ""), /whsec_/);
  const later = Date.now() + 600_000;
  t.mock.method(Date, "now", () => later);
  assert.throws(() => verifyWebhook(body, headers, secret), /replay/);
});
