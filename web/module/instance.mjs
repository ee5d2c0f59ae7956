// Makes instances of the compiled verifier, and moves data into them.

import instantiate from "compiled:glue";
import gzipped from "compiled:wasm";

/** @import { Instance } from "compiled:glue" */

/** @type {Promise<WebAssembly.Module> | undefined} */
let compiled;

async function compile() {
  const stream = new Blob([gzipped]).stream().pipeThrough(new DecompressionStream("gzip"));
  return WebAssembly.compile(await new Response(stream).arrayBuffer());
}

export const compiledModule = () => (compiled ??= compile());

/**
 * An instance serves one verification, so nothing that a proof does to its memory or its files can
 * reach the next, and nothing in it is ever freed.
 * @returns {Promise<Instance>}
 */
export async function newInstance() {
  const module = await compiledModule();
  return new Promise((resolve, reject) => {
    instantiate({
      instantiateWasm(imports, done) {
        WebAssembly.instantiate(module, imports).then(done).catch(reject);
      },
    }).then(resolve, reject);
  });
}

/**
 * Copies bytes to the instance's heap, with a zero after them so that text is a C string.
 * @param {Instance} instance
 * @param {Uint8Array | undefined} bytes
 * @returns {[address: bigint, size: bigint]} Both are zero if there is nothing to copy.
 */
export function copyIn(instance, bytes) {
  if (bytes === undefined) return [0n, 0n];
  const address = instance._malloc(bytes.length + 1);
  if (address === 0) throw new RangeError(`there is no memory for ${bytes.length} bytes`);
  instance.HEAPU8.set(bytes, address);
  instance.HEAPU8[address + bytes.length] = 0;
  return [BigInt(address), BigInt(bytes.length)];
}

/**
 * Adds a file, and its folders, to the instance's file system, which is in memory.
 * @param {Instance} instance
 * @param {string} path
 * @param {Uint8Array} contents
 */
export function addFile({ FS }, path, contents) {
  try {
    for (let end = path.indexOf("/", 1); end !== -1; end = path.indexOf("/", end + 1)) {
      const folder = path.slice(0, end);
      if (!FS.analyzePath(folder).exists) FS.mkdir(folder);
    }
    FS.writeFile(path, contents);
  } catch (cause) {
    throw new Error(`no file can have the path ${JSON.stringify(path)}`, { cause });
  }
}
