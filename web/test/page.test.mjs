// The built page in headless Chromium, from file:// and offline. With $SCREENSHOTS, a picture of
// each state goes in that folder.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync as read } from "node:fs";
import { createServer } from "node:http";
import { basename, join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import {
  BUILT,
  prove,
  proveWritten,
  QUICK,
  ROOT,
  scratchFile,
  SWIRL,
  withFlippedBit,
} from "./program.mjs";

/** @import { Page } from "playwright-core" */

const circle = prove("examples/vm", ...QUICK);
const swirl = prove("examples/vm", ...SWIRL);
const hidden = prove("examples/sha256");
const program = join(ROOT, "examples/vm/program.csv");

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
after(() => browser.close());

/**
 * A test on a fresh page, which must raise no error and request nothing.
 * @param {string} name
 * @param {(page: Page) => Promise<void>} body
 */
function pageTest(name, body) {
  test(name, async (t) => {
    const page = await browser.newPage({ offline: true, viewport: { width: 1160, height: 760 } });
    t.after(() => page.close());
    /** @type {string[]} */
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => faults.push(message.text()));
    // Chromium hands over a picker only if this was asked for before it opened.
    page.on("filechooser", () => {});
    await page.goto(pathToFileURL(join(BUILT, "index.html")).href);
    page.on("request", (request) => {
      if (!/^(blob|data):/.test(request.url())) faults.push(request.url());
    });
    await body(page);
    assert.deepEqual(faults, []);
  });
}

/**
 * @param {Page} page
 * @param {string[]} paths
 */
async function drop(page, ...paths) {
  const files = paths.map((path) => ({ name: basename(path), data: read(path, "base64") }));
  const dataTransfer = await page.evaluateHandle((given) => {
    const transfer = new DataTransfer();
    for (const { name, data } of given) {
      transfer.items.add(new File([Uint8Array.from(atob(data), (c) => c.charCodeAt(0))], name));
    }
    return transfer;
  }, files);
  await page.dispatchEvent("body", "drop", { dataTransfer });
}

/**
 * Presses Enter on a button, and answers the file picker that it opens.
 * @param {Page} page
 * @param {string} name
 * @param {string[]} paths
 */
async function pick(page, name, ...paths) {
  const picker = page.waitForEvent("filechooser");
  await page.getByRole("button", { name }).press("Enter");
  await (await picker).setFiles(paths);
}

/**
 * Waits for the result to have a title, and returns its text.
 * @param {Page} page
 * @param {string} title
 * @param {string} [screenshot]
 */
async function shown(page, title, screenshot) {
  await page.getByRole("heading", { name: title, exact: true }).waitFor();
  if (screenshot && process.env.SCREENSHOTS) {
    const path = join(process.env.SCREENSHOTS, `${screenshot}.png`);
    await page.screenshot({ path, fullPage: true });
  }
  return page.innerText("#result");
}

pageTest("a hidden proof is accepted without a key, and with one", async (page) => {
  await shown(page, "Add an AIR and a proof", "empty");
  await drop(page, hidden.proof);
  await shown(page, "Add the AIR");
  await drop(page, hidden.air);
  const text = await shown(page, "Accepted", "accepted-hidden");
  assert.match(text, /length\s+73\b.*96 bits.*conjecture.*Hidden.*without a key/s);
  assert.match(text, /digest\[0…7\]\s+50, 161, 104, 77,.*\[8…15\].*\[16…23\]/s);
  await pick(page, "Choose a key", hidden.key);
  await page.getByText("with the key sha256.key").waitFor();
  await page.emulateMedia({ colorScheme: "dark" });
  await shown(page, "Accepted", "accepted-dark");
  await page.setViewportSize({ width: 360, height: 740 });
  await shown(page, "Accepted", "accepted-narrow");
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 360);
});

pageTest("a revealed proof asks for its fixed file, or a key", async (page) => {
  await pick(page, "Drop files here", circle.air, circle.proof);
  await shown(page, "A fixed file is needed", "needs-fixed-file");
  await pick(page, "Choose program.csv", program);
  assert.match(await shown(page, "Accepted", "accepted-revealed"), /output\s+385.*Revealed/s);
  await page.getByRole("button", { name: "Remove program.csv" }).press("Enter");
  await shown(page, "A fixed file is needed");
  await pick(page, "Choose a key instead", circle.key);
  assert.match(await shown(page, "Accepted"), /with the key vm\.key/);
});

pageTest("a fixed file is found for a path with folders", async (page) => {
  const text = read(circle.air, "utf8").replace("program.csv", "../data/program.csv");
  await drop(page, scratchFile("moved.json", text), circle.proof, program);
  await shown(page, "Accepted");
});

pageTest("a SWIRL proof is accepted once the user chooses its protocol", async (page) => {
  await drop(page, swirl.air, swirl.proof, program);
  await shown(page, "Rejected", "rejected-protocol");
  await page.getByRole("button", { name: "Verify under SWIRL" }).press("Enter");
  assert.match(await shown(page, "Accepted"), /is proven.*SWIRL, without a key/s);
  await drop(page, swirl.key);
  await page.getByText("with the key vm.key").waitFor();
  await page.getByText("Tables and their heights").press("Enter");
  await page.getByText("Settings and all else").press("Enter");
  await page.getByText('"key_hash"').waitFor();
  await shown(page, "Accepted", "accepted-swirl");
  await drop(page, scratchFile("damaged.proof", withFlippedBit(swirl.proof)));
  await shown(page, "Rejected");
});

pageTest("a missing key is asked for, and weak security is pointed out", async (page) => {
  const at = (/** @type {string} */ name) => join(ROOT, "tests/vectors/swirl/plain", name);
  await drop(page, at("air.json"), at("proof.bin"));
  await shown(page, "A key is needed", "needs-key");
  await pick(page, "Choose the key", at("key.bin"));
  assert.match(await shown(page, "Rejected"), /88 are required/);
  await page.getByText("Options").press("Enter");
  await page.getByLabel("Least security").fill("-1");
  await shown(page, "Check the options");
  await page.getByLabel("Least security").fill("0");
  assert.match(await shown(page, "Accepted", "accepted-weak"), /Only \d+ bits/);
});

pageTest("a damaged proof is rejected", async (page) => {
  await drop(page, hidden.air, scratchFile("damaged.proof", withFlippedBit(hidden.proof)));
  assert.doesNotMatch(await shown(page, "Rejected", "rejected-damaged"), /digest/);
});

pageTest("a proof of another AIR is rejected", async (page) => {
  await page.getByLabel("Theme").selectOption("dark");
  await drop(page, hidden.air, circle.proof);
  assert.match(await shown(page, "Rejected", "rejected-other-air"), /another AIR/);
});

pageTest("required values are enforced", async (page) => {
  await drop(page, circle.air, circle.proof, circle.key, scratchFile("a.json", '{"output": 385}'));
  assert.match(await shown(page, "Accepted"), /a\.json names match it/);
  await drop(page, scratchFile("b.json", '{"output": 386}'));
  assert.match(await shown(page, "Rejected", "rejected-values"), /385, not 386/);
});

pageTest("wrong files give an error, and unclear ones are left out", async (page) => {
  await drop(page, circle.air, circle.proof, hidden.key, scratchFile("notes.txt", "hello"));
  assert.match(await shown(page, "Could not verify", "error"), /another AIR/);
  assert.match(await page.innerText("#notice"), /notes\.txt/);
  await page.getByRole("button", { name: "Start over" }).press("Enter");
  await drop(page, circle.air, circle.proof, hidden.proof);
  await shown(page, "Add the proof");
});

pageTest("names from files stay text", async (page) => {
  const name = "<img src=x onerror=alert(1)>\u202e.csv";
  const air = read(circle.air, "utf8").replace("program.csv", name);
  await drop(page, scratchFile("<b>air.json", air), circle.proof);
  const text = await shown(page, "A fixed file is needed", "markup-in-names");
  assert.ok(text.includes("<img src=x onerror=alert(1)>\\u{202e}.csv"));
  assert.match(await page.innerText("#files"), /<b>air\.json/);
  assert.equal(await page.locator("img, b").count(), 0);
});

pageTest("a long verification leaves the page responsive, and can be cancelled", async (page) => {
  const fixed = { computed: { index: "row" } };
  const table = { name: "tall", rows: 1 << 15, fixed, computed: { x: "index" } };
  const slow = proveWritten(
    "slow",
    { ...table, constraints: ["x - index"] },
    {},
    "--hash",
    "poseidon252",
    ...QUICK,
  );
  await drop(page, slow.air, slow.proof);
  await shown(page, "Verifying…", "verifying");
  const worker = page.workers()[0] ?? (await page.waitForEvent("worker"));
  const closed = worker.waitForEvent("close");
  await page.keyboard.press("Escape");
  await closed;
  await shown(page, "Cancelled", "cancelled");
  await page.getByRole("button", { name: "Verify again" }).press("Enter");
  await page.getByRole("button", { name: "Cancel" }).press("Enter");
  await shown(page, "Cancelled");
  await drop(page, slow.key);
  await shown(page, "Accepted");
});

pageTest("the Tab key reaches every control", async (page) => {
  const reached = [];
  for (let i = 0; i < 7; ++i) {
    await page.keyboard.press("Tab");
    const focused = page.locator(":focus");
    reached.push((await focused.getAttribute("aria-label")) ?? (await focused.innerText()));
  }
  assert.match(reached.join(), /^Theme,Drop.*AIR,.*proof,.*key,.*values,Options$/s);
});

test("served by a host, neither the page nor a worker can send it anything", async (t) => {
  /** @type {(string | undefined)[]} */
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.setHeader("Content-Type", "text/html").end(read(join(BUILT, "index.html")));
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const page = await browser.newPage();
  t.after(() => page.close().then(() => server.close()));
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  await page.goto(`http://127.0.0.1:${port}/`);
  await drop(page, circle.air, circle.proof, circle.key);
  await shown(page, "Accepted");

  const outcomes = await page.evaluate(() => {
    const send = (/** @type {string} */ url) =>
      fetch(url, { method: "POST" }).then(
        () => "sent",
        () => "refused",
      );
    const url = `${location.origin}/upload`;
    const source = `(${send})("${url}").then(postMessage)`;
    const worker = new Worker(URL.createObjectURL(new Blob([source])));
    const fromWorker = new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
    return Promise.all([send(url), fromWorker]);
  });
  assert.deepEqual(outcomes, ["refused", "refused"]);
  assert.deepEqual(requests, ["/"]);
});
