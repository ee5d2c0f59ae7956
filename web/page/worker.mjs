// Reads the files and verifies, off the page's thread. It is sent one request at a time.

import { verify } from "../module/gyre.mjs";
import { compiledModule } from "../module/instance.mjs";

/** @import { Request, Outcome } from "./verification.mjs" */

/** @param {File} file */
async function read(file) {
  try {
    return await file.arrayBuffer();
  } catch (cause) {
    throw new Error(`cannot read ${file.name}; if it has changed, add it again`, { cause });
  }
}

/**
 * @param {Request} request
 * @returns {Promise<Outcome>}
 */
async function answer({ air, proof, key, publicValues, fixed, protocol, minSecurity }) {
  const start = performance.now();
  const files = await Promise.all([...fixed].map(async ([name, file]) => [name, await read(file)]));
  const result = await verify(await read(air), await read(proof), {
    key: key && (await read(key)),
    public: publicValues && (await read(publicValues)),
    files: Object.fromEntries(files),
    protocol,
    minSecurity,
  });
  return { result, ms: performance.now() - start };
}

// A failure here comes again with the first request, which reports it.
compiledModule().catch(() => {});

addEventListener("message", ({ data }) => {
  answer(data).then(postMessage, (error) => {
    postMessage({ result: { ok: false, error: String(error?.message ?? error) }, ms: 0 });
  });
});
