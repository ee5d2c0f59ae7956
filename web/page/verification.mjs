// Verifies in a worker. Cancelling replaces it, which is the only way to stop WebAssembly midway.

/** @import { Result } from "../module/gyre.mjs" */

/**
 * @typedef {object} Request
 * @property {File} air
 * @property {File} proof
 * @property {File} [key]
 * @property {File} [publicValues]
 * @property {Map<string, File>} fixed By the names that the AIR gives them.
 * @property {string} [protocol]
 * @property {number} [minSecurity]
 */
/** @typedef {{result: Result, ms: number}} Outcome */

const workerUrl = URL.createObjectURL(new Blob([WORKER_SOURCE], { type: "text/javascript" }));

/** @type {Worker | undefined} One that is idle. The first starts now, to compile while files come. */
let spare = new Worker(workerUrl);
spare.onerror = () => (spare = undefined); // The next one reports its failure.

/**
 * @param {Request} request
 * @param {(outcome: Outcome) => void} finish
 * @returns {() => void} Cancels it, unless it has finished. `finish` is not called after that.
 */
export function startVerification(request, finish) {
  const worker = spare ?? new Worker(workerUrl);
  spare = undefined;
  let isRunning = true;
  const end = () => {
    isRunning = false;
    worker.onmessage = worker.onerror = null;
  };
  worker.onmessage = ({ data }) => {
    end();
    spare = worker;
    finish(data);
  };
  worker.onerror = ({ message }) => {
    end();
    worker.terminate();
    const error = `this browser could not run the verifier${message ? `: ${message}` : ""}`;
    finish({ result: { ok: false, error }, ms: 0 });
  };
  worker.postMessage(request);
  return () => {
    if (!isRunning) return;
    end();
    worker.terminate();
  };
}
