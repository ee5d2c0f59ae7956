// The native program, which makes the tests' proofs and is the reference for their verdicts.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const BUILT = join(ROOT, "build/web");

const scratch = mkdtempSync(join(tmpdir(), "gyre-web-"));
process.on("exit", () => rmSync(scratch, { recursive: true }));

/**
 * @param {string[]} words
 * @returns {Record<string, unknown>} What it prints with --json.
 */
export function gyre(...words) {
  const program = resolve(ROOT, process.env.GYRE ?? "build/gyre");
  const { stdout, error } = spawnSync(program, [...words, "--json"], { encoding: "utf8" });
  assert.ifError(error);
  return JSON.parse(stdout);
}

/**
 * @param {string} name
 * @param {string | Uint8Array} contents
 */
export function scratchFile(name, contents) {
  const path = join(scratch, name);
  writeFileSync(path, contents);
  return path;
}

/**
 * Proves the traces of a folder like an example's, and makes their key.
 * @param {string} folder
 * @param {string[]} flags
 */
export function prove(folder, ...flags) {
  const [air, traces] = [resolve(ROOT, folder, "air.json"), resolve(ROOT, folder, "traces")];
  const stem = join(mkdtempSync(join(scratch, "proved-")), basename(folder));
  const [proof, key] = [`${stem}.proof`, `${stem}.key`];
  for (const [command, out] of Object.entries({ prove: proof, key })) {
    const { error } = gyre(command, air, traces, "-o", out, "--device", "cpu", ...flags);
    assert.equal(error, undefined);
  }
  return { air, proof, key };
}

/**
 * Proves an AIR of one table, all of whose columns are fixed or computed.
 * @param {string} name
 * @param {object} table
 * @param {Record<string, string>} files What lies beside the AIR.
 * @param {string[]} flags
 */
export function proveWritten(name, table, files, ...flags) {
  mkdirSync(join(scratch, name, "traces"), { recursive: true });
  const air = JSON.stringify({ gyre_air: 1, secret: false, tables: [table] });
  for (const [file, text] of Object.entries({ ...files, "air.json": air })) {
    scratchFile(join(name, file), text);
  }
  return prove(join(scratch, name), ...flags);
}

// More queries make up for the grinding, which would be most of the tests' time.
export const QUICK = ["--pow-bits", "8"];
export const SWIRL = ["--protocol", "swirl"];

/**
 * @param {string} path
 * @param {number} [position]
 */
export function withFlippedBit(path, position) {
  const bytes = readFileSync(path);
  const at = position ?? bytes.length >> 1;
  bytes.writeUInt8(bytes.readUInt8(at) ^ 1, at);
  return bytes;
}
