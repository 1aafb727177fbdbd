import { generateText, stepCountIs, tool } from "ai";
import { MockLanguageModelV4 } from "ai/test";
import { collectAnswers, guardTool } from "assent-client/ai";
import { z } from "zod";

export const runs = [];

export const refund = tool({
  inputSchema: z.object({ order: z.string(), amount: z.number(), notify: z.boolean().default(true) }),
  execute: ({ amount, notify }) => {
    runs.push([amount, notify]);
    return "refunded";
  },
});

const tools = { refund: guardTool("refund", refund) };

/** Makes its calls in one turn, and then repeats what the tools said. */
function scriptedModel(calls) {
  return new MockLanguageModelV4({
    doGenerate: ({ prompt }) => {
      const told = prompt.filter(({ role }) => role === "tool").flatMap(({ content }) => content);
      const content = told.length
        ? [{ type: "text", text: told.map(({ output }) => output.value ?? output.reason).join(" | ") }]
        : calls.map((input, i) => ({ type: "tool-call", toolName: "refund", toolCallId: `c${i}`, input: JSON.stringify(input) }));
      const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };
      return { content, usage, warnings: [], finishReason: { unified: told.length ? "stop" : "tool-calls" } };
    },
  });
}

export async function generate(messages, calls = [], options = {}) {
  const settings = { model: scriptedModel(calls), tools, stopWhen: stepCountIs(3), telemetry: { isEnabled: false } };
  const { text, responseMessages } = await generateText({ ...settings, messages, ...options });
  return { text, messages: [...messages, ...responseMessages] };
}

export async function resume(messages) {
  const { pending, responses } = await collectAnswers(tools, messages);
  if (pending.length > 0) return { pending: pending.length };
  return { text: (await generate([...messages, ...responses])).text, runs };
}
