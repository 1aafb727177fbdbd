// sdk/sdktest starts a real host for these tests, and obeys the commands of an Order.

import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { promisify } from "node:util";

/** An order of one test's own, and the means to answer its cards. */
export class Order {
  id = randomUUID();

  async do(command, note = "") {
    const query = new URLSearchParams({ order: this.id, note });
    return (await fetch(`${process.env.CONTROL_URL}/${command}?${query}`, { method: "POST" })).json();
  }

  /** The slots of each transaction, but for the order's id. */
  async shown() {
    const asked = await this.do("asked");
    return asked.map((entry) => Object.fromEntries(Object.entries(entry.slot_values).filter(([name]) => name !== "order")));
  }
}

/** Calls a module's function in a new process. Its arguments and result are JSON. */
export async function inAnotherProcess(module, name, ...args) {
  const program = `import { ${name} } from "${module}"; console.log(JSON.stringify(await ${name}(...${JSON.stringify(args)})))`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "--eval", program]);
  return JSON.parse(stdout);
}
