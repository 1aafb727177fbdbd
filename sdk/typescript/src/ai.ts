/** Guards a tool of the Vercel AI SDK. While people decide, the generation has ended and no process has to stay. */

import type { InferToolInput, ModelMessage, Tool, ToolApprovalResponse, ToolCallPart, ToolSet } from "ai";

import { NotApproved } from "./errors.js";
import { Guard, type Call, type GuardOptions } from "./guard.js";
import type { Result } from "./transaction.js";

interface ExecuteOptions {
  toolCallId: string;
  abortSignal?: AbortSignal;
}

/** The calls of each guarded tool, by its `execute`, which survives a copy of the tool. */
const calls = new WeakMap<object, (input: object, toolCallId: string) => Call<object>>();

/**
 * Returns the tool, changed to run only on the host's confirmation. An approval response lets the generation go on, but
 * not the tool: that waits for the host.
 */
export function guardTool<T extends Tool>(action: string, tool: T, options: GuardOptions<InferToolInput<T>> = {}): T {
  const run = tool.execute as ((input: object, options: ExecuteOptions) => unknown) | undefined;
  if (!run) throw new TypeError("only a tool with an execute function can be guarded");
  const held = new Guard(action, options as GuardOptions<object>);
  const call = (input: object, toolCallId: string): Call<object> => held.call(input, `ai ${toolCallId}`);

  const needsApproval = async (input: object, { toolCallId }: ExecuteOptions): Promise<boolean> =>
    (await call(input, toolCallId).check())?.outcome === "pending";
  const execute = async (input: object, context: ExecuteOptions): Promise<unknown> =>
    finalOutput(run.call(tool, await call(input, context.toolCallId).authorize(context.abortSignal), context));
  calls.set(execute, call);
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- its successor is an option that each caller could forget
  return { ...tool, needsApproval, execute };
}

export interface Answers {
  /** The guarded calls that nobody has answered yet. */
  pending: Result[];
  /** Once none is pending, add these to the messages and generate again. */
  responses: ModelMessage[];
}

/** Asks the host about the guarded calls that `messages` stopped at. Other tools' approval requests are left alone. */
export async function collectAnswers(tools: ToolSet, messages: readonly ModelMessage[]): Promise<Answers> {
  const pending: Result[] = [];
  const content: ToolApprovalResponse[] = [];
  for (const [approvalId, { toolName, toolCallId, input }] of openRequests(messages)) {
    const execute: object | undefined = tools[toolName]?.execute;
    const call = execute && calls.get(execute);
    if (!call) continue;
    const result = await call(input as object, toolCallId).check();
    if (result?.outcome === "pending") {
      pending.push(result);
    } else if (result && result.outcome !== "confirmed") {
      content.push({ type: "tool-approval-response", approvalId, approved: false, reason: new NotApproved(result).message });
    } else {
      content.push({ type: "tool-approval-response", approvalId, approved: true });
    }
  }
  return { pending, responses: pending.length === 0 && content.length > 0 ? [{ role: "tool", content }] : [] };
}

/** Returns the call of each approval request that has no response, by the request's id. */
function openRequests(messages: readonly ModelMessage[]): Map<string, ToolCallPart> {
  const toolCalls = new Map<string, ToolCallPart>();
  const open = new Map<string, ToolCallPart>();
  for (const { content } of messages) {
    for (const part of typeof content === "string" ? [] : content) {
      if (part.type === "tool-call") toolCalls.set(part.toolCallId, part);
      if (part.type === "tool-approval-response") open.delete(part.approvalId);
      if (part.type === "tool-approval-request") {
        const toolCall = toolCalls.get(part.toolCallId);
        if (toolCall) open.set(part.approvalId, toolCall);
      }
    }
  }
  return open;
}

/** The SDK looks for a stream before it awaits, so a guarded tool that streams gives only its last value. */
async function finalOutput(output: unknown): Promise<unknown> {
  if (typeof output !== "object" || output === null || !(Symbol.asyncIterator in output)) return output;
  let last: unknown;
  for await (last of output as AsyncIterable<unknown>);
  return last;
}
