/** Makes HTTP requests. It uses node:http, because fetch cannot be given the authority of a saved login. */

import * as http from "node:http";
import * as https from "node:https";
import type { TLSSocket } from "node:tls";

import { Problem } from "./errors.js";
import { isLoopback, type Login } from "./login.js";

const connectTimeoutMs = 2500;
const maxReply = 16 << 20;

export interface HttpRequest {
  method: "GET" | "POST";
  path: string;
  headers?: Record<string, string>;
  body?: string;
  timeoutMs: number;
  signal: AbortSignal | undefined;
}

/** An HTTP response. It may come from a proxy instead of the host. */
export interface Reply {
  status: number;
  headers: http.IncomingHttpHeaders;
  body: string;
}

/** Follows no redirect. It keeps no connection, so nothing needs closing. */
export class Transport {
  readonly #url: string;
  readonly #agent: http.Agent;

  constructor({ url, ca }: Login) {
    const address = new URL(url);
    const proxy = isLoopback(address) ? {} : { proxyEnv: process.env };
    this.#url = url;
    this.#agent =
      address.protocol === "http:"
        ? new http.Agent()
        : new https.Agent({ ...proxy, ca: ca || undefined, rejectUnauthorized: true });
  }

  async send({ method, path, headers, body, timeoutMs, signal }: HttpRequest): Promise<Reply> {
    signal?.throwIfAborted();
    const { request: start } = this.#agent instanceof https.Agent ? https : http;
    const request = start(this.#url + path, { method, headers, signal, agent: this.#agent });
    const giveUp = (): void => void request.destroy(new Error("timed out"));
    const timer = setTimeout(giveUp, timeoutMs);
    request.on("socket", (socket) => {
      if (socket.connecting) socket.setTimeout(connectTimeoutMs, giveUp).once("connect", () => socket.setTimeout(0));
    });
    try {
      return await read(await new Promise((resolve, reject) => request.on("response", resolve).on("error", reject).end(body)));
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof Problem) throw error;
      const { message, code = "" } = error as NodeJS.ErrnoException;
      throw (request.socket as TLSSocket | null)?.authorizationError
        ? new Problem("host_untrusted", `${this.#url}: ${message}; check the URL, or trust the certificate's authority`)
        : new Problem("host_unreachable", `no reply from ${this.#url} (${message || code}); check the URL and that the host is running`);
    } finally {
      clearTimeout(timer);
    }
  }
}

async function read(response: http.IncomingMessage): Promise<Reply> {
  const status = response.statusCode ?? 0;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > maxReply) {
      throw new Problem("reply_unexpected", "the reply is over 16 MiB; check that the URL is an Assent host's", status);
    }
    chunks.push(chunk);
  }
  return { status, headers: response.headers, body: Buffer.concat(chunks).toString() };
}
