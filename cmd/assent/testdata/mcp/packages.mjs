import { createRequire } from "node:module";

/** Loads a package from the folder in which `make test-mcp` installed it. */
export const load = createRequire(`${process.env.MCP_PACKAGES}/`);
