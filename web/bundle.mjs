// node bundle.mjs COMPILED OUT makes gyre.mjs and index.html in OUT, from Emscripten's output in
// COMPILED. Each holds all that it needs, since a page from file:// may load no module or worker.

import { createHash } from "node:crypto";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const [compiled, out] = process.argv.slice(2).map((path) => resolve(path));
if (!compiled || !out) throw new Error("usage: node bundle.mjs COMPILED OUT");
const here = fileURLToPath(new URL(".", import.meta.url));
const gzipped = gzipSync(await readFile(join(compiled, "verifier.wasm")), { level: 9 });

/** @type {import("esbuild").Plugin} */
const compiledFiles = {
  name: "compiled",
  setup(hooks) {
    hooks.onResolve({ filter: /^compiled:glue$/ }, () => ({
      path: join(compiled, "verifier.mjs"),
    }));
    hooks.onResolve({ filter: /^compiled:wasm$/ }, () => ({ path: "wasm", namespace: "gzip" }));
    hooks.onLoad({ filter: /./, namespace: "gzip" }, () => ({
      contents: gzipped,
      loader: "binary",
    }));
  },
};

/**
 * @param {string} entry
 * @param {import("esbuild").BuildOptions} [options]
 */
async function bundled(entry, options) {
  const { outputFiles } = await build({
    entryPoints: [join(here, entry)],
    bundle: true,
    minify: true,
    target: "es2022",
    plugins: [compiledFiles],
    // With it the glue would look for a .wasm file, but it is handed an instance.
    define: { "import.meta.url": '""' },
    ...options,
    write: false,
  });
  return outputFiles.map((file) => file.text).join("");
}

/** @param {string} text */
const hashOf = (text) => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const worker = await bundled("page/worker.mjs");
const script = await bundled("page/main.mjs", {
  define: { WORKER_SOURCE: JSON.stringify(worker) },
});
const style = await bundled("page/style.css");
// No source is on a network. A worker from a blob inherits this.
const policy = [
  "default-src 'none'",
  `script-src ${hashOf(script)} 'wasm-unsafe-eval'`,
  `style-src ${hashOf(style)}`,
  "worker-src blob:",
  "img-src data:",
  "base-uri 'none'",
  "form-action 'none'",
].join("; ");

let page = await readFile(join(here, "page/index.html"), "utf8");
for (const [mark, element] of Object.entries({
  "<!-- policy -->": `<meta http-equiv="Content-Security-Policy" content="${policy}" />`,
  "<!-- style -->": `<style>${style}</style>`,
  "<!-- script -->": `<script type="module">${script}</script>`,
})) {
  if (!page.includes(mark)) throw new Error(`page/index.html lacks ${mark}`);
  page = page.replace(mark, () => element);
}

await mkdir(out, { recursive: true });
await writeFile(join(out, "index.html"), page);
await writeFile(join(out, "gyre.mjs"), await bundled("module/gyre.mjs", { format: "esm" }));
