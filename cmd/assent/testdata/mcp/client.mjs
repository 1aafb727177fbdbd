// The official TypeScript client, driven by a test: client.mjs VERSION URL, or client.mjs VERSION COMMAND...
// Each line of input is [method, params], and each line of output is its result, with what the server sent meanwhile.
import { createInterface } from "node:readline";
import { load } from "./packages.mjs";

const [version, command, ...args] = process.argv.slice(2);
const first = version === "1";
const { Client } = load(first ? "@modelcontextprotocol/sdk/client/index.js" : "@modelcontextprotocol/client");
const { StdioClientTransport } = load(first ? "@modelcontextprotocol/sdk/client/stdio.js" : "@modelcontextprotocol/client/stdio");
const { StreamableHTTPClientTransport } = load(first ? "@modelcontextprotocol/sdk/client/streamableHttp.js" : "@modelcontextprotocol/client");
const types = load("@modelcontextprotocol/sdk/types.js");

const client = new Client(
  { name: "claude-code", version: "1" },
  { capabilities: { sampling: {}, elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } },
);
client.setRequestHandler(first ? types.CreateMessageRequestSchema : "sampling/createMessage", ({ params }) => ({
  model: "scripted",
  role: "assistant",
  content: { type: "text", text: `Sampled: ${params.messages[0].content.text}` },
}));
client.setRequestHandler(first ? types.ElicitRequestSchema : "elicitation/create", () => ({ action: "decline" }));
await client.connect(
  command.startsWith("http://")
    ? new StreamableHTTPClientTransport(new URL(command))
    : new StdioClientTransport({ command, args, env: process.env }),
);

async function callAsTask(params) {
  let last;
  for await (last of client.experimental.tasks.callToolStream(params, undefined, { task: {} })) {
    if (last.error) throw last.error;
  }
  return last.result;
}

function run(method, params, options) {
  if (method === "callAsTask") return callAsTask(params);
  return method === "callTool" && first ? client.callTool(params, undefined, options) : client[method](params, options);
}

for await (const line of createInterface({ input: process.stdin })) {
  let progressed = false;
  const onprogress = () => {
    progressed = true;
  };
  const result = await run(...JSON.parse(line), { onprogress }).catch((error) => ({ failure: error.message }));
  console.log(JSON.stringify({ result, progressed }));
}
await client.close();
