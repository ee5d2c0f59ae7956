// The built module in Node.js, against the native program.

import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync as read, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import {
  BUILT,
  gyre,
  prove,
  proveWritten,
  QUICK,
  ROOT,
  scratchFile,
  SWIRL,
  withFlippedBit,
} from "./program.mjs";

/** @type {typeof import("../module/gyre.mjs")} */
const { verify } = await import(pathToFileURL(join(BUILT, "gyre.mjs")).href);

/** @param {string} air */
function filesBeside(air) {
  const names = readdirSync(dirname(air)).filter((name) => /\.(csv|npy)$/.test(name));
  return Object.fromEntries(names.map((name) => [name, read(join(dirname(air), name))]));
}

/**
 * Verifies with both, and requires the same object.
 * @param {{air: string, proof: string, key?: string}} paths
 * @param {{protocol?: string, minSecurity?: number, public?: Record<string, number>}} [options]
 */
async function verifyAsProgram({ air, proof, key }, options = {}) {
  const flags = Object.entries({
    "--key": key,
    "--protocol": options.protocol,
    "--min-security": options.minSecurity?.toString(),
    "--public": options.public && scratchFile("public.json", JSON.stringify(options.public)),
  }).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
  const inputs = key ? { key: read(key) } : { files: filesBeside(air) };
  const result = await verify(read(air, "utf8"), read(proof), { ...options, ...inputs });
  assert.deepEqual(result, gyre("verify", air, proof, ...flags));
  return result;
}

const circle = prove("examples/vm", ...QUICK);
const swirl = prove("examples/vm", ...SWIRL);
const hidden = prove("examples/sha256");

test("true proofs are accepted as by the program, with a key and without", async (t) => {
  /** @type {[string, ReturnType<typeof prove>, string?][]} */
  const cases = [
    ["revealed", circle],
    ["hidden", hidden],
    ["revealed on request", prove("examples/sha256", "--reveal", ...QUICK)],
    ["hidden, with wide rows", prove("examples/merkle", ...QUICK)],
    ["lookups", prove("examples/range_check", ...QUICK)],
    ["SWIRL", swirl, "swirl"],
    ["SWIRL with formulas", prove("examples/sha256", "--reveal", ...SWIRL), "swirl"],
    ["SWIRL with cached columns", prove("examples/two_protocols", ...SWIRL), "swirl"],
  ];
  for (const [name, proved, protocol] of cases) {
    await t.test(name, async () => {
      for (const key of [proved.key, undefined]) {
        assert.ok((await verifyAsProgram({ ...proved, key }, { protocol })).accepted);
      }
    });
  }
});

test("upstream's proofs are accepted, under every hash", async () => {
  const vectors = join(ROOT, "tests/vectors");
  const airs = readdirSync(vectors, { recursive: true, encoding: "utf8" });
  const folders = airs.filter((path) => path.endsWith("air.json")).map(dirname);
  assert.ok(folders.length > 10);
  for (const folder of folders) {
    const at = (/** @type {string} */ name) => join(vectors, folder, name);
    const paths = existsSync(at("key.bin"))
      ? { proof: at("proof.bin"), key: at("key.bin") }
      : { proof: at("proof.gyre") };
    const result = await verifyAsProgram({ air: at("air.json"), ...paths }, { minSecurity: 0 });
    assert.ok(result.accepted, folder);
  }
});

test("damaged proofs are rejected for the program's reasons", async () => {
  for (const [proved, protocol] of /** @type {const} */ ([
    [circle, "circle"],
    [swirl, "swirl"],
  ])) {
    const whole = read(proved.proof);
    const damaged = [Buffer.alloc(0), whole.subarray(0, -1), Buffer.concat([whole, whole])];
    for (let i = 0; i < 32; ++i) {
      damaged.push(withFlippedBit(proved.proof, Math.floor((i * whole.length) / 32)));
    }
    // Settings, heights and counts come first. These are the values that overflow 32 bits.
    for (let at = 8; at < 200; at += 4) {
      for (const word of [33, 2 ** 30, 2 ** 32 - 1]) {
        const bytes = Buffer.from(whole);
        bytes.writeUInt32LE(word, at);
        if (!bytes.equals(whole)) damaged.push(bytes);
      }
    }
    for (const [i, bytes] of damaged.entries()) {
      const proof = scratchFile("damaged.proof", bytes);
      const key = i % 2 === 0 ? proved.key : undefined;
      assert.equal((await verifyAsProgram({ ...proved, proof, key }, { protocol })).ok, false);
    }
  }
});

test("a proof of another AIR or protocol is rejected", async () => {
  for (const { proof } of [hidden, swirl]) {
    assert.equal((await verifyAsProgram({ air: circle.air, proof })).accepted, false);
  }
});

test("required values and security are enforced", async () => {
  assert.ok((await verifyAsProgram(circle, { public: { output: 385 } })).accepted);
  assert.equal((await verifyAsProgram(circle, { public: { output: 386 } })).accepted, false);
  assert.equal((await verifyAsProgram(circle, { minSecurity: 200 })).accepted, false);
  const weak = prove("examples/fibonacci", "--queries", "3", ...QUICK);
  assert.equal((await verifyAsProgram(weak)).accepted, false);
  const options = { key: read(circle.key), public: { input: 10, output: undefined } };
  assert.equal((await verify(read(circle.air), read(circle.proof), options)).ok, false);
});

test("without a key the fixed columns are checked, and missing ones are named", async () => {
  const program = read(join(dirname(circle.air), "program.csv"), "utf8");
  const changed = program.replace(/\d(?=\s*$)/, (digit) => (digit === "1" ? "0" : "1"));
  for (const [protocol, { air, proof }] of Object.entries({ circle, swirl })) {
    const run = (/** @type {Record<string, string>} */ files) =>
      verify(read(air), read(proof), { protocol, files });
    assert.ok((await run({ "program.csv": program })).accepted);
    assert.equal((await run({ "program.csv": changed })).accepted, false);
    const result = await run({});
    assert.equal(result.accepted, undefined);
    assert.deepEqual(result.missing_files, ["program.csv"]);
  }
});

test("a tall fixed file is committed to as by the program", async () => {
  const values = Array.from({ length: 1 << 17 }, (_, row) => row * 7);
  const files = { "tall.csv": `value\n${values.join("\n")}\n` };
  const fixed = { file: "tall.csv", columns: ["value"] };
  const table = { name: "tall", fixed, computed: { x: "value" }, constraints: ["x - value"] };
  for (const [protocol, flags] of Object.entries({ circle: QUICK, swirl: SWIRL })) {
    const { air, proof } = proveWritten(protocol, table, files, ...flags);
    assert.ok((await verifyAsProgram({ air, proof }, { protocol })).accepted);
  }
});

test("a proof that exhausts the memory gives an error, and harms no later call", async () => {
  const huge = new Uint8Array(2 ** 30);
  huge.set(read(hidden.proof));
  const result = await verify(read(hidden.air), huge);
  assert.deepEqual(result, { ok: false, error: "out of host memory" });
  assert.ok((await verify(read(hidden.air), read(hidden.proof))).accepted);
});

test("a wrong input gives an error and no verdict", async () => {
  const [air, proof] = [read(circle.air, "utf8"), read(circle.proof)];
  const npz = { files: { "program.npz": "PK" } };
  /** @type {[Promise<{accepted?: boolean, error?: string}>, RegExp][]} */
  const cases = [
    [verify("{", proof), /the AIR/],
    [verify("[".repeat(1e6), proof), /the AIR/],
    [verify(air, proof, { key: new Uint8Array() }), /not a valid key/],
    [verify(air, proof, { key: read(hidden.key) }), /another AIR/],
    [verify(air, proof, { protocol: "plonk" }), /plonk/],
    [verify(air.replace("program.csv", "program.npz"), proof, npz), /needs a key.*\.npz/],
  ];
  for (const [pending, message] of cases) {
    const { accepted, error } = await pending;
    assert.equal(accepted, undefined);
    assert.match(error ?? "", message);
  }
});

test("a wrong call throws, so that no requirement is dropped", async () => {
  const [air, proof, key] = [read(circle.air), read(circle.proof), read(circle.key)];
  for (const options of [{ publics: {} }, { minSecurity: NaN }, { key: "run.key" }, key]) {
    // @ts-expect-error Each breaks the function's type.
    await assert.rejects(verify(air, proof, options), TypeError);
  }
});

test("the module is under 1.5 MB, and verifies SHA-256 in under 0.5 s", async (t) => {
  assert.ok(statSync(join(BUILT, "gyre.mjs")).size < 1.5e6);
  for (const key of [read(hidden.key), undefined]) {
    const times = [];
    for (let run = 0; run < 3; ++run) {
      const start = performance.now();
      assert.ok((await verify(read(hidden.air), read(hidden.proof), { key })).accepted);
      times.push(Math.round(performance.now() - start));
    }
    t.diagnostic(`${key ? "with" : "without"} a key: ${times.join(", ")} ms`);
    assert.ok(Math.min(...times) < 500);
  }
});
