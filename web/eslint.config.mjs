import js from "@eslint/js";
import globals from "globals";

// Each of these would read a name from a file as markup.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "setHTMLUnsafe"];

export default [
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "no-shadow": "error",
      "no-var": "error",
      "prefer-const": "error",
      "no-restricted-properties": ["error", ...markup.map((property) => ({ property }))],
    },
  },
  { files: ["module/**"], languageOptions: { globals: globals["shared-node-browser"] } },
  {
    files: ["page/**"],
    languageOptions: { globals: { ...globals.browser, WORKER_SOURCE: "readonly" } },
  },
  { files: ["*.mjs", "test/**"], languageOptions: { globals: globals.nodeBuiltin } },
  // Its callbacks run in the page.
  { files: ["test/page.test.mjs"], languageOptions: { globals: globals.browser } },
];
