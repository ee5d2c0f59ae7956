// Joins the page's controls to the verifier. Every change of an input ends the verification in
// progress and starts another, so the result is never that of other files than those shown.

import { byId, nameOf, pickFiles } from "./dom.mjs";
import { fileRows } from "./file_list.mjs";
import { Inputs } from "./inputs.mjs";
import { startVerification } from "./verification.mjs";
import * as views from "./views.mjs";

/** @import { Role } from "./inputs.mjs" */

const list = byId("files", HTMLUListElement);
const notice = byId("notice", HTMLParagraphElement);
const panel = byId("result", HTMLElement);
const clear = byId("clear", HTMLButtonElement);
const drop = byId("drop", HTMLButtonElement);
const protocol = byId("protocol", HTMLSelectElement);
const minSecurity = byId("min-security", HTMLInputElement);

let inputs = new Inputs();
/** @type {(() => void) | undefined} */
let stopVerifying;

/** @param {views.View} view */
function show({ state, title, summary, body = [] }) {
  const details = byId("details", HTMLDivElement);
  if (details.contains(document.activeElement)) panel.focus({ preventScroll: true });
  panel.dataset.state = state;
  byId("verdict", HTMLHeadingElement).textContent = title;
  byId("summary", HTMLParagraphElement).replaceChildren(...summary);
  details.replaceChildren(...body);
}

function showFiles() {
  const buttons = () => [...list.querySelectorAll("button")];
  const focused = buttons().findIndex((button) => button === document.activeElement);
  list.replaceChildren(...fileRows(inputs, { choose, remove, removeFixed }));
  if (focused !== -1) (buttons()[focused] ?? buttons().at(-1))?.focus();
  clear.hidden = inputs.isEmpty;
}

function cancel() {
  stopVerifying?.();
  show(views.cancelled(verifyInputs));
}

function verifyInputs() {
  stopVerifying?.();
  const { air, proof, key, publicValues } = inputs.byRole;
  if (!minSecurity.validity.valid) return show(views.wrongMinimum());
  if (!air || !proof) return show(views.waiting(inputs.byRole));
  const request = {
    air,
    proof,
    key,
    publicValues,
    fixed: inputs.fixed,
    protocol: protocol.value || undefined,
    minSecurity: minSecurity.value === "" ? undefined : minSecurity.valueAsNumber,
  };
  show(views.working(request, cancel));
  stopVerifying = startVerification(request, (outcome) => {
    const missing = outcome.result.accepted === undefined ? outcome.result.missing_files : [];
    if (inputs.placeFixed(missing ?? [])) return verifyInputs();
    const remedies = { chooseKey: () => choose("key"), chooseFixed, useProtocol };
    show(views.finished(outcome, request, remedies));
  });
}

function inputsChanged() {
  notice.replaceChildren();
  showFiles();
  verifyInputs();
}

/** @param {File[]} files */
async function add(files) {
  const leftOut = await inputs.add(files);
  inputsChanged();
  if (leftOut.length === 0) return;
  const names = leftOut.flatMap((file) => [", ", nameOf(file.name)]).slice(1);
  notice.append("Not added: ", ...names, ". Use the buttons below to say which file is which.");
}

/** @param {Role} role */
function choose(role) {
  pickFiles(([file]) => {
    if (file) inputs.byRole[role] = file;
    inputsChanged();
  });
}

/** @param {string} name */
function chooseFixed(name) {
  pickFiles(([file]) => {
    if (file) inputs.fixed.set(name, file);
    inputsChanged();
  });
}

/** @param {Role} role */
function remove(role) {
  inputs.byRole[role] = undefined;
  inputsChanged();
}

/** @param {File} file */
function removeFixed(file) {
  inputs.removeFixed(file);
  inputsChanged();
}

/** @param {string} name */
function useProtocol(name) {
  protocol.value = name;
  byId("options", HTMLDetailsElement).open = true;
  verifyInputs();
}

drop.addEventListener("click", () => pickFiles(add, true));
clear.addEventListener("click", () => {
  inputs = new Inputs();
  protocol.value = minSecurity.value = "";
  drop.focus();
  inputsChanged();
});
protocol.addEventListener("change", verifyInputs);
minSecurity.addEventListener("input", verifyInputs);
addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && panel.dataset.state === "working") cancel();
});

// The whole window takes a drop. Elsewhere the browser would leave the page to open the file.
addEventListener("dragover", (event) => {
  event.preventDefault();
  drop.classList.add("over");
});
addEventListener("dragleave", () => drop.classList.remove("over"));
addEventListener("drop", (event) => {
  event.preventDefault();
  drop.classList.remove("over");
  const files = [...(event.dataTransfer?.files ?? [])];
  if (files.length > 0) void add(files);
});

const theme = byId("theme", HTMLSelectElement);
theme.addEventListener("change", () => {
  document.documentElement.dataset.theme = theme.value;
});

inputsChanged();
