// Shows the files that the page holds, with a row for each role.

import { button, element, nameOf, visible } from "./dom.mjs";

/** @import { Inputs, Role } from "./inputs.mjs" */

/**
 * @typedef {object} FileActions
 * @property {(role: Role) => void} choose
 * @property {(role: Role) => void} remove
 * @property {(file: File) => void} removeFixed
 */

/** @type {{role: Role, title: string, noun: string, hint: string}[]} */
const ROWS = [
  { role: "air", title: "AIR", noun: "the AIR", hint: "The rules that the proof is about" },
  { role: "proof", title: "Proof", noun: "the proof", hint: "What the prover sent you" },
  { role: "key", title: "Key", noun: "a key", hint: "Optional. Pins settings and heights" },
  {
    role: "publicValues",
    title: "Required values",
    noun: "required values",
    hint: "Optional. Pins public values",
  },
];

/** @param {number} bytes */
function sizeText(bytes) {
  if (bytes < 1e3) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/**
 * @param {string} title
 * @param {File | string} held A file, or what one would be for.
 * @param {HTMLButtonElement} action
 */
function row(title, held, action) {
  const isFilled = held instanceof File;
  const detail = isFilled ? [nameOf(held.name), ` · ${sizeText(held.size)}`] : [held];
  const text = element("div", "", element("strong", "", title), element("p", "", ...detail));
  return element("li", isFilled ? "filled" : "", text, action);
}

/**
 * Each row has one button, so focus can return to the same row after a change.
 * @param {Inputs} inputs
 * @param {FileActions} actions
 */
export function fileRows(inputs, actions) {
  const rows = ROWS.map(({ role, title, noun, hint }) => {
    const file = inputs.byRole[role];
    const action = file
      ? button("Remove", () => actions.remove(role), { label: `Remove ${visible(file.name)}` })
      : button("Choose", () => actions.choose(role), { label: `Choose ${noun}` });
    return row(title, file ?? hint, action);
  });
  for (const file of new Set(inputs.fixed.values())) {
    const label = `Remove ${visible(file.name)}`;
    const action = button("Remove", () => actions.removeFixed(file), { label });
    rows.push(row("Fixed columns", file, action));
  }
  return rows;
}
