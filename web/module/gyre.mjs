// Gyre's verifier for browsers and Node.js: see docs/guide/browser.md.

import { addFile, copyIn, newInstance } from "./instance.mjs";

/** @typedef {ArrayBuffer | ArrayBufferView} Bytes */

/**
 * @typedef {object} Options
 * @property {Bytes} [key]
 * @property {Record<string, Bytes | string>} [files] Fixed files, by the names that the AIR gives.
 * @property {Record<string, unknown> | Bytes | string} [public] The values that the proof must
 *   have, or a file of them.
 * @property {number} [minSecurity] In bits.
 * @property {string} [protocol] Overrides the AIR's.
 */

/**
 * @typedef {object} Acceptance
 * @property {true} ok
 * @property {true} accepted
 * @property {"circle" | "swirl"} protocol
 * @property {Record<string, number>} public
 * @property {Record<string, number | null>} heights
 * @property {boolean} hiding
 * @property {number} security_bits
 * @property {number} proven_bits
 * @property {Record<string, unknown>} settings
 * @property {string} [key_hash]
 * @property {Record<string, string[]>} [cached_roots]
 */
/** @typedef {{ok: false, accepted: false, error: string}} Rejection */
/** @typedef {{ok: false, accepted?: undefined, error: string, missing_files?: string[]}} Failure */
/** @typedef {Acceptance | Rejection | Failure} Result */

const OPTIONS = ["key", "files", "public", "minSecurity", "protocol"];
const AIR_FOLDER = "/air";
const PUBLIC_PATH = "/public.json";

/** @param {unknown} value */
const isBytes = (value) => value instanceof ArrayBuffer || ArrayBuffer.isView(value);

/**
 * @param {unknown} value
 * @param {string} name
 */
function bytesOf(value, name) {
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  if (ArrayBuffer.isView(value)) {
    return new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  }
  throw new TypeError(`${name} must be a Uint8Array or an ArrayBuffer`);
}

/**
 * @param {unknown} value
 * @param {string} name
 */
function textOf(value, name) {
  if (typeof value === "string") return new TextEncoder().encode(value);
  if (isBytes(value)) return bytesOf(value, name);
  throw new TypeError(`${name} must be a string, a Uint8Array or an ArrayBuffer`);
}

/** @param {unknown} values */
function publicFileOf(values) {
  if (typeof values === "string" || isBytes(values)) return textOf(values, "public");
  // JSON would drop an undefined value, and so not require it. The verifier refuses a null.
  return textOf(
    JSON.stringify(values, (_, value) => value ?? null),
    "public",
  );
}

/** @param {number} bits */
function wordOf(bits) {
  if (bits !== bits >>> 0) throw new TypeError("minSecurity must be a whole number of bits");
  return bytesOf(Uint32Array.of(bits), "minSecurity");
}

/**
 * @template Given
 * @param {Given | undefined} value
 * @param {(value: Given) => Uint8Array} encode
 */
const ifGiven = (value, encode) => (value === undefined ? undefined : encode(value));

/**
 * Gives the object that `gyre verify --json` prints. It throws only for a wrong call, or if
 * WebAssembly cannot run. The work is done on the calling thread.
 * @param {string | Bytes} air
 * @param {Bytes} proof
 * @param {Options} [options]
 * @returns {Promise<Result>}
 */
export async function verify(air, proof, options = {}) {
  // A misspelt requirement would otherwise go unchecked, as would a key in place of the options.
  if (options instanceof ArrayBuffer) throw new TypeError("give a key as {key: bytes}");
  const unknown = Object.keys(options).find((name) => !OPTIONS.includes(name));
  if (unknown !== undefined) {
    throw new TypeError(`there is no option ${unknown}; there are: ${OPTIONS.join(", ")}`);
  }
  const airText = textOf(air, "air");
  const proofBytes = bytesOf(proof, "proof");
  const key = ifGiven(options.key, (bytes) => bytesOf(bytes, "key"));
  const publicFile = ifGiven(options.public, publicFileOf);
  const protocol = ifGiven(options.protocol, (name) => textOf(name, "protocol"));
  const minSecurity = ifGiven(options.minSecurity, wordOf);

  const instance = await newInstance();
  instance.FS.mkdir(AIR_FOLDER);
  instance.FS.chdir(AIR_FOLDER);
  for (const [name, contents] of Object.entries(options.files ?? {})) {
    addFile(instance, name, textOf(contents, `the file ${name}`));
  }
  if (publicFile) addFile(instance, PUBLIC_PATH, publicFile);

  const line = instance._gyre_web_verify(
    ...copyIn(instance, airText),
    ...copyIn(instance, proofBytes),
    ...copyIn(instance, key),
    copyIn(instance, publicFile && textOf(PUBLIC_PATH, "the path"))[0],
    copyIn(instance, protocol)[0],
    copyIn(instance, minSecurity)[0],
  );
  return JSON.parse(instance.UTF8ToString(Number(line)));
}
