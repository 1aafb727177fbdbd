// Assent's gate for OpenCode. `assent gate install opencode` writes this file, and replaces any change to it.
//
// OpenCode goes on without a plugin that fails to load, so nothing here may fail before a hook is called.
// It stops a call whose hook throws. It takes each export for a plugin, so there is only one.
import { execFile } from "node:child_process";
import { appendFileSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";

const assentProgram = "assent";

const failure = "The Assent gate failed, so nothing ran. Tell the user to run: assent doctor";
const day = 24 * 60 * 60 * 1000;

/**
 * As much of OpenCode's plugin API as the gate uses.
 * @typedef {{ id: string, parentID?: string, time: { created: number } }} Session
 * @typedef {{ id: string, sessionID: string, role: string, time: { created: number }, modelID?: string, finish?: string, tokens?: object }} Message
 * @typedef {{
 *   session: { get(request: { path: { id: string } }): Promise<{ data?: Session }> },
 *   mcp: { status(): Promise<{ data?: Record<string, unknown> }> },
 *   tui: { showToast(request: { body: { message: string, variant: "error" } }): Promise<unknown> },
 * }} Client
 * @typedef {{ type: string, properties: { sessionID?: string, info?: Message } }} BusEvent
 * @typedef {{ run: boolean, reason?: string, input?: Record<string, unknown> }} Answer
 */

/**
 * Runs the gate once. Aborting signal withdraws its question.
 * @param {Record<string, unknown>} payload
 * @param {AbortSignal} signal
 * @returns {Promise<Answer>}
 */
function runGate(payload, signal) {
  return new Promise((resolve) => {
    const options = { signal, maxBuffer: Number.POSITIVE_INFINITY };
    const child = execFile(assentProgram, ["gate", "hook", "--harness", "opencode"], options, (error, stdout, stderr) => {
      if (signal.aborted) resolve({ run: false, reason: "The wait for approval was interrupted, so this did not run." });
      else if (error) resolve({ run: false, reason: `${failure}\n${stderr || error.message}` });
      else resolve(parseAnswer(stdout));
    });
    child.stdin?.on("error", () => {}); // the gate has ended, which is reported above
    child.stdin?.end(JSON.stringify(payload));
  });
}

/**
 * @param {string} text
 * @returns {Answer}
 */
function parseAnswer(text) {
  try {
    return { run: false, reason: failure, ...JSON.parse(text) };
  } catch {
    return { run: false, reason: failure };
  }
}

/**
 * The file from which the gate meters a conversation.
 * @param {string} conversation
 */
function usageFile(conversation) {
  const data = process.env.XDG_DATA_HOME || join(homedir(), ".local", "share");
  return join(data, "opencode", "assent-usage", `${conversation}.jsonl`);
}

/** @param {{ client: Client, directory: string, worktree: string }} context */
export const Assent = async ({ client, directory, worktree }) => {
  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** @type {Map<string, string>} the id of each conversation's latest prompt */
  const prompts = new Map();
  /** @type {Map<AbortController, string>} the session of each call that the gate is deciding */
  const waiting = new Map();
  /** @type {{ conversation: string, line: string }[]} usage that is not in its file yet */
  const unsaved = [];

  /**
   * @param {string} conversation
   * @param {Record<string, unknown>} entry
   */
  function record(conversation, entry) {
    unsaved.push({ conversation, line: `${JSON.stringify(entry)}\n` });
    try {
      saveUsage();
    } catch {
      // The next tool call tries again, and is stopped if that fails too.
    }
  }

  function saveUsage() {
    for (; unsaved.length > 0; unsaved.shift()) {
      const file = usageFile(unsaved[0].conversation);
      mkdirSync(dirname(file), { recursive: true });
      appendFileSync(file, unsaved[0].line);
    }
  }

  /** @param {Message} message */
  async function recordReply({ id, sessionID, time, modelID, tokens }) {
    const session = await sessionOf(sessionID);
    if (session && time.created < session.time.created) return; // a fork's copy of a reply that was already paid for
    record(await conversationOf(sessionID), { type: "reply", id, timestamp: new Date(time.created).toISOString(), model: modelID, tokens });
  }

  /** @param {string} id */
  async function sessionOf(id) {
    const session = sessions.get(id) ?? (await client.session.get({ path: { id } })).data;
    if (session) sessions.set(id, session);
    return session;
  }

  /**
   * A subagent has a session of its own, but belongs to the conversation that started it.
   * @param {string} id
   * @returns {Promise<string>}
   */
  async function conversationOf(id) {
    const parent = (await sessionOf(id))?.parentID;
    return parent ? conversationOf(parent) : id;
  }

  /**
   * Throws unless the gate lets the event go on.
   * @param {string} sessionID
   * @param {string} event
   * @param {Record<string, unknown>} fields
   */
  async function ask(sessionID, event, fields) {
    const wait = new AbortController();
    waiting.set(wait, sessionID);
    try {
      const conversation = await conversationOf(sessionID);
      const common = {
        hook_event_name: event,
        session_id: conversation,
        prompt_id: prompts.get(conversation),
        transcript_path: usageFile(conversation),
        cwd: directory,
        project: worktree === "/" ? directory : worktree, // "/" stands for no repository
      };
      const answer = await runGate({ ...common, ...fields }, wait.signal);
      if (answer.run !== true) throw new Error(answer.reason);
      return answer;
    } finally {
      waiting.delete(wait);
    }
  }

  return {
    /** @param {{ mcp?: Record<string, unknown> }} config */
    async config(config) {
      config.mcp = { assent: { type: "local", command: [assentProgram, "gate", "mcp"], timeout: day }, ...config.mcp };
    },

    /**
     * @param {{ sessionID: string }} input
     * @param {{ message: { id: string } }} output
     */
    async "chat.message"({ sessionID }, { message }) {
      if ((await conversationOf(sessionID)) !== sessionID) return;
      // This only refreshes the rules, and a broken gate must not keep the user from typing.
      if (!prompts.has(sessionID)) await ask(sessionID, "SessionStart", {}).catch(() => {});
      prompts.set(sessionID, message.id);
      record(sessionID, { type: "prompt", id: message.id });
    },

    /** @param {{ sessionID: string, command: string, arguments: string }} input */
    async "command.execute.before"(input) {
      try {
        await ask(input.sessionID, "UserCommand", { command_name: input.command, command_args: input.arguments });
      } catch (error) {
        // OpenCode itself reports only an unexpected error.
        await client.tui.showToast({ body: { message: error instanceof Error ? error.message : failure, variant: "error" } });
        throw error;
      }
    },

    /**
     * @param {{ sessionID: string, tool: string }} input
     * @param {{ args: Record<string, unknown> }} output
     */
    async "tool.execute.before"({ sessionID, tool }, { args }) {
      saveUsage();
      const status = tool.includes("_") ? (await client.mcp.status()).data : undefined;
      const servers = status && Object.keys(status); // without them, the gate refuses what may be a server's tool
      const answer = await ask(sessionID, "PreToolUse", { tool_name: tool, tool_input: args, mcp_servers: servers });
      if (answer.input) Object.assign(args, answer.input);
    },

    /** @param {{ event: BusEvent }} input */
    async event({ event: { type, properties } }) {
      if (type === "message.updated" && properties.info?.role === "assistant" && properties.info.finish) {
        await recordReply(properties.info);
      }
      // A hook is not told that the user has interrupted its call, but the session then becomes idle.
      for (const [wait, sessionID] of waiting) {
        if (type === "session.idle" && properties.sessionID === sessionID) wait.abort();
      }
    },

    async dispose() {
      for (const wait of waiting.keys()) wait.abort();
    },
  };
};
