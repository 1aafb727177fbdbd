import { createSdkMcpServer, query, tool } from "@anthropic-ai/claude-agent-sdk";
import { deferWhilePending, guardTool } from "assent-client/claude";
import { z } from "zod";

/** Runs Claude Code until it ends or defers a call. With `allowEverything`, a hook that allows replaces the one that defers. */
export async function run({ model, resume, allowEverything }) {
  const runs = [];
  const shape = { order: z.string(), amount: z.number(), notify: z.boolean().default(true) };
  const refund = tool("refund", "Refund an order.", shape, async ({ amount, notify }) => {
    runs.push([amount, notify]);
    return { content: [{ type: "text", text: "refunded" }] };
  });
  const tools = [guardTool("refund", refund)];
  const allow = { hooks: [async () => ({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } })] };
  const options = {
    resume,
    tools: [],
    cwd: process.env.HOME,
    mcpServers: { shop: createSdkMcpServer({ name: "shop", tools }) },
    allowedTools: ["mcp__shop__refund"],
    hooks: { PreToolUse: [allowEverything ? allow : deferWhilePending("shop", tools)] },
    env: {
      PATH: process.env.PATH,
      HOME: process.env.HOME,
      ANTHROPIC_BASE_URL: model,
      ANTHROPIC_API_KEY: "dummy",
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
      DISABLE_AUTOUPDATER: "1",
      DISABLE_ERROR_REPORTING: "1",
      DISABLE_TELEMETRY: "1",
    },
  };
  let end;
  for await (const message of query({ prompt: resume ? "Continue." : "Refund it.", options })) {
    if (message.type === "result") end = message;
  }
  return { session: end.session_id, deferred: end.deferred_tool_use !== undefined, text: end.result, runs };
}
