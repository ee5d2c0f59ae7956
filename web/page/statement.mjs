// What an accepted proof establishes, in plain words.

import { button, element, nameOf, visible } from "./dom.mjs";

/** @import { Acceptance } from "../module/gyre.mjs" */
/** @import { Request } from "./verification.mjs" */

// As kDefaultMinSecurityBits.
const USUAL_BITS = 88;
const ROWS_AT_ONCE = 200;
const VALUES_IN_ROW = 8;
const naturalOrder = new Intl.Collator("en", { numeric: true }).compare;

/**
 * @param {string} title
 * @param {Node[]} children
 */
const section = (title, ...children) =>
  element("section", "", element("h3", "", title), ...children);

/** @param {number} bits */
const work = (bits) => ["2", element("sup", "", String(bits))];

/**
 * A long list is shown in parts, so that it cannot hold up the page.
 * @param {string} label
 * @param {[name: string, value: string][]} entries
 */
function pairs(label, entries) {
  const list = element("dl", "pairs");
  list.tabIndex = 0;
  list.setAttribute("aria-label", label);
  const more = button("Show more", () => showMore());
  const showMore = () => {
    const first = list.childElementCount;
    for (const [name, value] of entries.slice(first, first + ROWS_AT_ONCE)) {
      list.append(element("div", "", element("dt", "", nameOf(name)), element("dd", "", value)));
    }
    more.textContent = `Show more (${entries.length - list.childElementCount} left)`;
    more.hidden = list.childElementCount === entries.length;
  };
  showMore();
  return element("div", "", list, more);
}

/**
 * Sorts the values by name, and puts neighbours in an array on one row.
 * @param {Record<string, number>} values
 * @returns {[name: string, values: string][]}
 */
function valueRows(values) {
  /** @type {{name: string, array?: string, first: number, run: number[]}[]} */
  const rows = [];
  for (const [name, value] of Object.entries(values).sort(([a], [b]) => naturalOrder(a, b))) {
    const [, array, index] = /^(.*)\[(\d+)\]$/.exec(name) ?? [];
    const last = rows.at(-1);
    const follows =
      array && last?.array === array && last.first + last.run.length === Number(index);
    if (follows && last.run.length < VALUES_IN_ROW) last.run.push(value);
    else rows.push({ name, array, first: Number(index), run: [value] });
  }
  return rows.map(({ name, array, first, run }) => [
    run.length === 1 ? name : `${array}[${first}…${first + run.length - 1}]`,
    run.join(", "),
  ]);
}

/**
 * @param {Acceptance} result
 * @param {File | undefined} required
 */
function publicValues(result, required) {
  const entries = valueRows(result.public);
  if (entries.length === 0) return section("Public values", element("p", "", "There are none."));
  const note = required
    ? ["Those that ", nameOf(required.name), " names match it. Any others were not compared."]
    : ["The prover chose these. Check that they are the ones you expect."];
  return section("Public values", element("p", "", ...note), pairs("Public values", entries));
}

/** @param {Acceptance} result */
function security({ protocol, security_bits: bits, proven_bits: proven }) {
  const isWeak = bits < USUAL_BITS;
  const basis =
    protocol === "swirl"
      ? ["That is proven, by OpenVM's calculation."]
      : ["That rests on a conjecture. Theorems alone give ", ...work(proven), "."];
  const card = section(
    "Security",
    element("p", "figure", isWeak ? `Only ${bits} bits` : `${bits} bits`),
    element("p", "", "A forger would need about ", ...work(bits), " hashes. ", ...basis),
  );
  if (isWeak) {
    card.className = "weak";
    card.append(element("p", "", `Verifiers usually ask for ${USUAL_BITS} bits.`));
  }
  return card;
}

/** @param {Acceptance} result */
function privacy({ hiding }) {
  const text = hiding
    ? "The proof masks the prover's data. It shows the public values and each table's height."
    : "The proof does not mask the prover's data. Anyone who has it may read some or all of that.";
  return section(
    "Traces",
    element("p", "figure", hiding ? "Hidden" : "Revealed"),
    element("p", "", text),
  );
}

/**
 * @param {string} title
 * @param {() => Node} contents Made when it is first opened.
 */
function folded(title, contents) {
  const details = element("details", "", element("summary", "", title));
  details.addEventListener("toggle", () => details.append(contents()), { once: true });
  return details;
}

/** @param {Acceptance} result */
function heights(result) {
  return pairs(
    "Tables",
    Object.entries(result.heights).map(([name, rows]) => [
      name,
      rows === null ? "absent" : `${rows.toLocaleString("en")} ${rows === 1 ? "row" : "rows"}`,
    ]),
  );
}

/**
 * @param {Acceptance} result
 * @param {Request} request
 */
export function statementOf(result, request) {
  const json = () => JSON.stringify(result, null, 2).split("\n").map(visible).join("\n");
  return [
    publicValues(result, request.publicValues),
    element("div", "cards", security(result), privacy(result)),
    folded("Tables and their heights", () => heights(result)),
    folded("Settings and all else, as JSON", () => element("pre", "", json())),
  ];
}
