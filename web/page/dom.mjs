// The page makes every element here, and never from markup, so a name from a file stays text.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @param {string} text
 * @param {() => void} act
 * @param {{label?: string, className?: string}} [options] `label` is what a screen reader says.
 */
export function button(text, act, { label, className = "" } = {}) {
  const made = element("button", className, text);
  made.type = "button";
  if (label) made.setAttribute("aria-label", label);
  made.addEventListener("click", act);
  return made;
}

/**
 * Escapes the characters that are invisible, or that reorder their neighbours.
 * @param {string} text
 */
export const visible = (text) =>
  text.replace(/[\p{C}\p{Zl}\p{Zp}]/gu, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);

/** @param {string} name From a file, or of one. */
export const nameOf = (name) => element("bdi", "name", visible(name));

/**
 * @template {HTMLElement} Type
 * @param {string} id
 * @param {new () => Type} type
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`the page has no ${type.name} #${id}`);
  return found;
}

/**
 * Opens the browser's file picker. Nothing is called if it is dismissed.
 * @param {(files: File[]) => void} take
 * @param {boolean} [multiple]
 */
export function pickFiles(take, multiple = false) {
  const picker = byId("picker", HTMLInputElement);
  picker.value = "";
  picker.multiple = multiple;
  picker.onchange = () => take([...(picker.files ?? [])]);
  picker.click();
}
