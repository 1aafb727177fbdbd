import assert from "node:assert/strict";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, test } from "node:test";
import { inspect } from "node:util";

import { Client, findLogin } from "assent-client";

const home = process.env.HOME;
const folders = [".config", "xdg", "Library/Application Support", "roaming"];
for (const folder of folders) {
  mkdirSync(join(home, folder, "assent"), { recursive: true });
  const login = { url: "https://assent.invalid", client_id: folder, client_secret: "hunter2" };
  writeFileSync(join(home, folder, "assent/login.json"), JSON.stringify(login));
}

const setPlatform = (value) => Object.defineProperty(process, "platform", { value });

beforeEach(() => {
  for (const name of Object.keys(process.env).filter((name) => /^(ASSENT|XDG)_/.test(name))) delete process.env[name];
  setPlatform("linux");
});

test("the settings folder is that of assent login", () => {
  const found = [findLogin().clientId];
  Object.assign(process.env, { XDG_CONFIG_HOME: join(home, "xdg"), APPDATA: join(home, "roaming") });
  for (const platform of ["linux", "darwin", "win32"]) {
    setPlatform(platform);
    found.push(findLogin().clientId);
  }
  assert.deepEqual(found, folders);
});

test("a client that is logged shows no secret", () => {
  assert.doesNotMatch(inspect(new Client(), { depth: null }), /hunter2/);
});

for (const [name, value, message] of [
  ["ASSENT_URL", "https://other.invalid", /logged in to https:\/\/assent.invalid/],
  ["ASSENT_CLIENT_SECRET", "hunter2", /set all of/],
  ["ASSENT_CLIENT_SECRET_FILE", "hunter2", /ENOENT/],
  ["XDG_CONFIG_HOME", "relative", /not an absolute path/],
]) {
  test(`${name} that contradicts the saved login is refused`, () => {
    process.env[name] = value;
    assert.throws(findLogin, (error) => message.test(error.message) && !inspect(error).includes("hunter2"));
  });
}
