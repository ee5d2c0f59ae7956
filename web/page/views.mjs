// The states of the result's panel.

import { button, element, nameOf, visible } from "./dom.mjs";
import { statementOf } from "./statement.mjs";

/** @import { Outcome, Request } from "./verification.mjs" */

/**
 * @typedef {object} View
 * @property {"waiting" | "working" | "cancelled" | "asking" | "failed" | "rejected" | "accepted"} state
 * @property {string} title
 * @property {(Node | string)[]} summary
 * @property {Node[]} [body]
 */

/**
 * @typedef {object} Remedies
 * @property {() => void} chooseKey
 * @property {(name: string) => void} chooseFixed
 * @property {(protocol: string) => void} useProtocol
 */

// The verifier's ways of saying that a key would let it go on.
const WANTS_KEY = /needs a key|only with a key/;
const OTHER_PROTOCOL = /^its protocol is (circle|swirl), not/;
const PROTOCOL_NAMES = { circle: "Circle", swirl: "SWIRL" };

/** @param {Node[]} buttons */
const actions = (...buttons) => element("div", "actions", ...buttons);

/** @param {string} message It may have several lines, with a caret under one. */
function reason(message) {
  // The verifier names the AIR's file there, and the module gives it no name.
  const lines = message.replace("another AIR than the AIR", "another AIR").split("\n").map(visible);
  return element(lines.length > 1 ? "pre" : "p", "reason", lines.join("\n"));
}

/**
 * @param {{air?: File, proof?: File}} files
 * @returns {View}
 */
export function waiting({ air, proof }) {
  const title = air ? "Add the proof" : proof ? "Add the AIR" : "Add an AIR and a proof";
  return { state: "waiting", title, summary: ["Verifying starts as soon as both are here."] };
}

/** @returns {View} */
export function wrongMinimum() {
  const summary = ["The least security must be a whole number of bits, from 0 to 256."];
  return { state: "asking", title: "Check the options", summary };
}

/**
 * @param {Request} request
 * @param {() => void} cancel
 * @returns {View}
 */
export function working(request, cancel) {
  const summary = ["Checking ", nameOf(request.proof.name), " on this device."];
  const body = [actions(button("Cancel", cancel))];
  return { state: "working", title: "Verifying…", summary, body };
}

/**
 * @param {() => void} retry
 * @returns {View}
 */
export function cancelled(retry) {
  const summary = ["There is no verdict. With a key, large fixed columns take no time."];
  const body = [actions(button("Verify again", retry, { className: "primary" }))];
  return { state: "cancelled", title: "Cancelled", summary, body };
}

/**
 * @param {string[]} names
 * @param {Remedies} remedies
 * @returns {View}
 */
function askForFixed(names, { chooseFixed, chooseKey }) {
  const rows = names.map((name) => {
    const options = { label: `Choose ${visible(name)}`, className: "primary" };
    const choose = button("Choose", () => chooseFixed(name), options);
    return element("li", "", element("div", "", nameOf(name)), choose);
  });
  return {
    state: "asking",
    title: names.length === 1 ? "A fixed file is needed" : "Fixed files are needed",
    summary: ["The AIR keeps some of its columns in files. Add those, or a key that pins them."],
    body: [element("ul", "files", ...rows), actions(button("Choose a key instead", chooseKey))],
  };
}

/**
 * @param {string} error
 * @param {Remedies} remedies
 * @returns {View}
 */
function askForKey(error, { chooseKey }) {
  const choose = button("Choose the key", chooseKey, { className: "primary" });
  return {
    state: "asking",
    title: "A key is needed",
    summary: ["This proof cannot be accepted without one. Get it from whoever gave you the AIR."],
    body: [reason(error), actions(choose)],
  };
}

/**
 * @param {string} error
 * @param {(Node | string)[]} subject
 * @param {Remedies} remedies
 * @returns {View}
 */
function rejected(error, subject, { useProtocol }) {
  const body = [reason(error), element("p", "", "Nothing that it claims is established.")];
  // The protocol is part of the statement, so only the user may change it.
  const other = /** @type {"circle" | "swirl" | undefined} */ (OTHER_PROTOCOL.exec(error)?.[1]);
  const offer = other && button(`Verify under ${PROTOCOL_NAMES[other]}`, () => useProtocol(other));
  return {
    state: "rejected",
    title: "Rejected",
    summary: subject,
    body: offer ? [...body, actions(offer)] : body,
  };
}

/**
 * @param {Outcome} outcome
 * @param {Request} request
 * @param {Remedies} remedies
 * @returns {View}
 */
export function finished({ result, ms }, request, remedies) {
  const [proof, air] = [nameOf(request.proof.name), nameOf(request.air.name)];
  if (result.accepted) {
    const how = request.key ? ["with the key ", nameOf(request.key.name)] : ["without a key"];
    const summary = [proof, " proves that there is data that satisfies ", air, "."];
    const time = ` in ${(ms / 1000).toFixed(2)} s.`;
    const note = [`Verified under ${PROTOCOL_NAMES[result.protocol]}, `, ...how, ",", time];
    const body = [...statementOf(result, request), element("p", "note", ...note)];
    return { state: "accepted", title: "Accepted", summary, body };
  }
  if (result.accepted === undefined && result.missing_files) {
    return askForFixed(result.missing_files, remedies);
  }
  if (!request.key && WANTS_KEY.test(result.error)) return askForKey(result.error, remedies);
  if (result.accepted === false) {
    return rejected(result.error, [proof, " does not pass as a proof of ", air, "."], remedies);
  }
  const summary = ["The proof is neither accepted nor rejected."];
  return { state: "failed", title: "Could not verify", summary, body: [reason(result.error)] };
}
