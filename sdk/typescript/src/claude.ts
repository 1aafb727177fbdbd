/** Guards a tool of the Claude Agent SDK. While people decide, the call is deferred and no process has to stay. */

import type { AnyZodRawShape, HookCallback, HookCallbackMatcher, InferShape, SdkMcpToolDefinition } from "@anthropic-ai/claude-agent-sdk";
import { z } from "zod";

import { Guard, type GuardOptions } from "./guard.js";

/** What the MCP server passes to a handler. */
interface HandlerExtra {
  signal?: AbortSignal;
  _meta?: { "claudecode/toolUseId"?: string };
}

/** Whether a call of each guarded tool is pending, by the tool's handler. */
const checks = new WeakMap<object, (input: unknown, toolUseId: string) => Promise<boolean>>();

/**
 * Returns the tool, changed to run only on the host's confirmation. The check is in the handler, so no hook, permission
 * mode or `canUseTool` can skip it.
 */
export function guardTool<Shape extends AnyZodRawShape>(
  action: string,
  tool: SdkMcpToolDefinition<Shape>,
  options: GuardOptions<InferShape<Shape>> = {},
): SdkMcpToolDefinition<Shape> {
  const held = new Guard(action, options);
  const schema = z.object(tool.inputSchema);

  const handler: typeof tool.handler = async (input, extra) => {
    const { signal, _meta } = (extra ?? {}) as HandlerExtra;
    const toolUseId = _meta?.["claudecode/toolUseId"];
    return tool.handler(await held.call(input, toolUseId && `claude ${toolUseId}`).authorize(signal), extra);
  };
  checks.set(handler, async (input, toolUseId) => {
    // A hook gets the model's own input. The card must show what the handler will get, with the schema's defaults.
    const parsed = await schema.safeParseAsync(input);
    if (!parsed.success) return false;
    return (await held.call(parsed.data as InferShape<Shape>, `claude ${toolUseId}`).check())?.outcome === "pending";
  });
  return { ...tool, handler };
}

/**
 * Returns a PreToolUse hook that defers the calls of a server's guarded tools while they are pending. `server` is the
 * server's key in `mcpServers`. Where a call is not deferred, the tool waits in this process.
 */
export function deferWhilePending(server: string, tools: readonly { name: string; handler: object }[]): HookCallbackMatcher {
  const byName = new Map(tools.map(({ name, handler }) => [`mcp__${server}__${name}`, checks.get(handler)]));
  const deferred = new Map<string, string>(); // a tool use's id, by session
  const hook: HookCallback = async (input) => {
    if (input.hook_event_name !== "PreToolUse") return {};
    const { session_id: session, tool_use_id: id } = input;
    if (deferred.get(session) === id) deferred.delete(session);
    const pending = await byName.get(input.tool_name)?.(input.tool_input, id);
    // Claude Code would fail a second deferred call, and the model would repeat it with a new id and so a new card.
    if (!pending || deferred.has(session)) return {};
    deferred.set(session, id);
    return { hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "defer" } };
  };
  return { hooks: [hook] };
}
