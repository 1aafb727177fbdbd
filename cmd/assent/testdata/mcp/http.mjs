// Serves a stdio server over Streamable HTTP on loopback, with a process for each session: http.mjs COMMAND...
import { randomUUID } from "node:crypto";
import { load } from "./packages.mjs";

const { StdioClientTransport } = load("@modelcontextprotocol/sdk/client/stdio.js");
const { createMcpExpressApp } = load("@modelcontextprotocol/sdk/server/express.js");
const { StreamableHTTPServerTransport } = load("@modelcontextprotocol/sdk/server/streamableHttp.js");

const [command, ...args] = process.argv.slice(2);
const sessions = new Map();

async function open() {
  const server = new StdioClientTransport({ command, args, env: process.env });
  const client = new StreamableHTTPServerTransport({
    sessionIdGenerator: randomUUID,
    onsessioninitialized: (id) => sessions.set(id, client),
  });
  let calling; // what the server sends during a call goes on that call's stream
  client.onmessage = (message) => {
    if (message.method === "tools/call") calling = message.id;
    server.send(message).catch(console.error);
  };
  server.onmessage = (message) => {
    if (!message.method && message.id === calling) calling = undefined;
    client.send(message, { relatedRequestId: calling }).catch(console.error);
  };
  client.onclose = () => server.close();
  await server.start();
  return client;
}

const app = createMcpExpressApp();
app.all("/mcp", async (request, response) => {
  const id = request.headers["mcp-session-id"];
  const client = id ? sessions.get(id) : request.body?.method === "initialize" && (await open());
  if (client) await client.handleRequest(request, response, request.body);
  else response.sendStatus(id ? 404 : 400);
});
const listener = app.listen(0, "127.0.0.1", () => console.log(`Serving MCP at http://127.0.0.1:${listener.address().port}/mcp`));
