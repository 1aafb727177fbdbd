/** Finds the host's address and a credential, where `assent ask` finds them. */

import { X509Certificate } from "node:crypto";
import { closeSync, openSync, readSync } from "node:fs";
import { isIPv4 } from "node:net";
import { isAbsolute, join } from "node:path";

import { LoginError } from "./errors.js";

/** A host's address and a credential for it. */
export interface Login {
  url: string;
  clientId: string;
  clientSecret: string;
  /** If set, the only authorities to trust, in PEM. */
  ca?: string | undefined;
}

/**
 * Returns the login in the environment, or else the one that `assent login` saved. The two are never mixed, so no
 * variable can send the saved secret to another address.
 */
export function findLogin(): Login {
  const [url, clientId, clientSecret] = [variable("ASSENT_URL"), variable("ASSENT_CLIENT_ID"), secret()];
  if (clientId || clientSecret) {
    if (url && clientId && clientSecret) return { url, clientId, clientSecret };
    throw new LoginError(
      "set all of ASSENT_URL, ASSENT_CLIENT_ID and ASSENT_CLIENT_SECRET, or unset the last two to use the saved login",
    );
  }
  const saved = savedLogin();
  if (url && clean(url) !== clean(saved.url)) {
    throw new LoginError(
      `this machine is logged in to ${saved.url}, not to the host in ASSENT_URL: unset that, or run assent login with it`,
    );
  }
  return saved;
}

/** Returns the login without the space around its values, or throws if it is unsafe or cannot work. */
export function checkLogin(given: Login): Login {
  const login = { ...given, url: clean(given.url), clientId: given.clientId.trim(), clientSecret: given.clientSecret.trim() };
  if (!/^https?:\/\/[^/]/i.test(login.url) || !URL.canParse(login.url)) {
    throw new LoginError("the host's URL must start with http:// or https://, as in https://assent.example.com");
  }
  const url = new URL(login.url);
  if (url.username || url.password || /[?#]/.test(login.url)) {
    throw new LoginError("the host's URL must not contain credentials, a query or a fragment");
  }
  if (url.protocol === "http:" && !isLoopback(url)) {
    throw new LoginError(
      `anyone on the way to ${url.host} could forge an approval over plain HTTP: use the host's https:// address`,
    );
  }
  if (!login.clientId || !login.clientSecret) {
    throw new LoginError("a client id and secret are needed; `assent client add` on the host prints them");
  }
  try {
    if (login.ca) new X509Certificate(login.ca);
  } catch {
    throw new LoginError("the authority's certificate is damaged: run assent login URL --ca FILE with a valid one");
  }
  return login;
}

export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || (isIPv4(hostname) && hostname.startsWith("127."));
}

function savedLogin(): Login {
  const path = join(settingsFolder(), "assent", "login.json");
  try {
    const saved = JSON.parse(readSmallFile(path, 8 << 20)) as Partial<Record<string, string>>;
    const login = { url: saved.url ?? "", clientId: saved.client_id ?? "", clientSecret: saved.client_secret ?? "" };
    if (Object.values(login).every((value) => value.trim())) return { ...login, ca: saved.ca };
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "ENOENT") {
      throw new LoginError(
        "this machine is not logged in to an Assent host: run assent login URL, " +
          "or set ASSENT_URL, ASSENT_CLIENT_ID and ASSENT_CLIENT_SECRET",
      );
    }
    // A parser's error is left out, since it can quote the secret.
    if (syscall) throw new LoginError(`${path} cannot be read`, { cause: error });
  }
  throw new LoginError(`${path} is damaged: run assent login URL again`);
}

/** Returns the folder that Go's os.UserConfigDir names, since that is where `assent login` writes. */
function settingsFolder(): string {
  if (process.platform === "win32") return folderIn("APPDATA");
  if (process.platform === "darwin") return join(folderIn("HOME"), "Library", "Application Support");
  return process.env.XDG_CONFIG_HOME ? folderIn("XDG_CONFIG_HOME") : join(folderIn("HOME"), ".config");
}

function folderIn(name: string): string {
  const folder = process.env[name] ?? "";
  if (!isAbsolute(folder)) throw new LoginError(`the saved login cannot be found, because ${name} is not an absolute path`);
  return folder;
}

function secret(): string {
  const [value, path] = [variable("ASSENT_CLIENT_SECRET"), process.env.ASSENT_CLIENT_SECRET_FILE];
  if (!path) return value;
  if (value) throw new LoginError("both ASSENT_CLIENT_SECRET and ASSENT_CLIENT_SECRET_FILE are set: unset one");
  try {
    const content = readSmallFile(path, 64 << 10).trim();
    if (content && !/[\0\r\n]/.test(content)) return content;
  } catch (error) {
    // The error's text is left out: the "path" may be the secret itself, set by mistake.
    const { code = "", syscall } = error as NodeJS.ErrnoException;
    if (syscall) throw new LoginError(`the file that ASSENT_CLIENT_SECRET_FILE names cannot be read: ${code}`);
  }
  throw new LoginError(
    "the file that ASSENT_CLIENT_SECRET_FILE names must contain the value alone, on one line, saved as UTF-8",
  );
}

function readSmallFile(path: string, limit: number): string {
  const content = Buffer.allocUnsafe(limit + 1);
  const file = openSync(path, "r");
  try {
    let size = 0;
    for (let read; (read = readSync(file, content, size, content.length - size, null)) > 0; ) size += read;
    if (size > limit) throw new RangeError("the file is too large");
    return new TextDecoder("utf-8", { fatal: true }).decode(content.subarray(0, size));
  } finally {
    closeSync(file);
  }
}

function variable(name: string): string {
  return process.env[name]?.trim() ?? "";
}

function clean(url: string): string {
  return url.trim().replace(/\/+$/, "");
}
