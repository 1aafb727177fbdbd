import js from "@eslint/js";
import { defineConfig } from "eslint/config";
import typescript from "typescript-eslint";

const globals = ["AbortController", "AbortSignal", "Buffer", "URL", "URLSearchParams", "console", "fetch", "process"];

export default defineConfig(
  { ignores: ["dist"] },
  js.configs.recommended,
  {
    files: ["src/**"],
    extends: [typescript.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }] },
  },
  { files: ["test/**"], languageOptions: { globals: Object.fromEntries(globals.map((name) => [name, "readonly"])) } },
);
