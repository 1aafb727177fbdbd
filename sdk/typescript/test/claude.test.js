// These tests start the real Claude Code. Run them only by `make test-sdk-claude`, which gives it no network.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { cpSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { test } from "node:test";

import { inAnotherProcess, Order } from "./host.js";

assert.ok(process.env.CONTROL_URL, "run make test-sdk-claude");

const run = (options) => inAnotherProcess("./claude-agent.js", "run", options);

/** Starts a model that makes its calls in one turn, and then repeats what the tools said. */
async function scriptedModel(t, ...calls) {
  const server = createServer(async (request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const { messages, model, tools = [] } = await json(request);
    const told = messages.flatMap(({ content }) => content).filter(({ type }) => type === "tool_result");
    const last = told.length > 0 || tools.length === 0;
    const blocks = last
      ? [[{ type: "text", text: "" }, { type: "text_delta", text: JSON.stringify(told.map(({ content }) => content)) }]]
      : calls.map((input) => [
          { type: "tool_use", id: `toolu_${randomUUID()}`, name: "mcp__shop__refund", input: {} },
          { type: "input_json_delta", partial_json: JSON.stringify(input) },
        ]);
    const usage = { input_tokens: 1, output_tokens: 1 };
    const send = (type, event) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...event })}\n\n`);
    response.writeHead(200, { "Content-Type": "text/event-stream" });
    send("message_start", { message: { type: "message", id: `msg_${randomUUID()}`, role: "assistant", model, content: [], usage } });
    blocks.forEach(([block, delta], index) => {
      send("content_block_start", { index, content_block: block });
      send("content_block_delta", { index, delta });
      send("content_block_stop", { index });
    });
    send("message_delta", { delta: { stop_reason: last ? "end_turn" : "tool_use" }, usage });
    send("message_stop");
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

test("another process resumes, and a replay does not run it again", async (t) => {
  const order = new Order();
  const model = await scriptedModel(t, { order: order.id, amount: 5 });
  const { session: resume, deferred } = await run({ model });
  const early = await run({ model, resume });
  assert.deepEqual([deferred, early.deferred, early.runs], [true, true, []]);

  const [sessions, backup] = [`${process.env.HOME}/.claude/projects`, `${process.env.HOME}/backup`];
  cpSync(sessions, backup, { recursive: true });
  await order.do("approve");
  const approved = await run({ model, resume });
  assert.deepEqual(approved.runs, [[5, true]]);
  assert.match(approved.text, /refunded/);

  rmSync(sessions, { recursive: true });
  cpSync(backup, sessions, { recursive: true });
  const replayed = await run({ model, resume });
  assert.match(replayed.text, /already_consumed/);
  assert.deepEqual([replayed.runs, await order.shown()], [[], [{ amount: "5", notify: "true" }]]);
});

test("a hook that allows the call runs nothing, and the model gets the denial's note", async (t) => {
  const order = new Order();
  const model = await scriptedModel(t, { order: order.id, amount: 5 });
  const { session: resume } = await run({ model });
  await order.do("deny", "Ask finance");
  const { text, runs } = await run({ model, resume, allowEverything: true });
  assert.match(text, /Ask finance/);
  assert.deepEqual([runs, (await order.shown()).length], [[], 1]);
});

test("two calls in one turn each get their own answer", async (t) => {
  const [first, second] = [new Order(), new Order()];
  const model = await scriptedModel(t, { order: first.id, amount: 5 }, { order: second.id, amount: 6 });
  const ended = run({ model });
  await second.do("approve");
  const { session: resume, runs, deferred } = await ended;
  assert.deepEqual([deferred, runs], [true, [[6, true]]]);
  await first.do("deny", "Not this one");
  const resumed = await run({ model, resume });
  assert.match(resumed.text, /Not this one/);
  assert.deepEqual(resumed.runs, []);
  assert.deepEqual([(await first.shown()).length, (await second.shown()).length], [1, 1]);
});
