// The files that the page holds, and the role of each.

/** @typedef {"air" | "proof" | "key" | "publicValues"} Role */

const MOST_AIR_BYTES = 64 << 20;

/**
 * Guesses what a dropped file is for. A wrong guess is harmless: the verifier refuses the file.
 * @param {File} file
 * @returns {Promise<Role | "fixed" | undefined>}
 */
async function roleOf(file) {
  const magic = await file.slice(0, 8).text();
  if (magic === "GYREPROF") return "proof";
  if (magic === "GYREVKEY") return "key";
  if (/\.(csv|tsv|npy|npz)$/i.test(file.name)) return "fixed";
  if (/\.json$/i.test(file.name) || magic.trimStart().startsWith("{")) {
    const text = await file.slice(0, MOST_AIR_BYTES).text();
    return /"(gyre_air|tables)"\s*:/.test(text) ? "air" : "publicValues";
  }
  // OpenVM's own encodings have no header, and a damaged file may have lost its own.
  if (/\.(key|postcard)$|^key\.bin$/i.test(file.name)) return "key";
  return /\.proof$|^proof\.bin$/i.test(file.name) ? "proof" : undefined;
}

/** @param {string} path */
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);

export class Inputs {
  /** @type {Partial<Record<Role, File>>} */
  byRole = {};
  /** @type {Map<string, File>} By the names that the AIR gives them. */
  fixed = new Map();

  get isEmpty() {
    return this.fixed.size === 0 && Object.values(this.byRole).every((file) => !file);
  }

  /**
   * Gives each file its role. Where several could have one, it chooses none of them.
   * @param {File[]} files
   * @returns {Promise<File[]>} Those that it left out.
   */
  async add(files) {
    // A folder is dropped as a file that cannot be read.
    const roles = await Promise.all(files.map((file) => roleOf(file).catch(() => undefined)));
    const leftOut = [];
    for (const [index, file] of files.entries()) {
      const role = roles[index];
      if (role === "fixed") this.#addFixed(file);
      else if (role && roles.indexOf(role) === roles.lastIndexOf(role)) this.byRole[role] = file;
      else leftOut.push(file);
    }
    return leftOut;
  }

  /** @param {File} file It replaces the file of its name, wherever that was placed. */
  #addFixed(file) {
    const earlier = this.fixed.get(file.name);
    if (earlier) this.removeFixed(earlier);
    this.fixed.set(file.name, file);
  }

  /**
   * A browser does not tell a file's folder, so this gives a file the one missing path that ends in
   * its name.
   * @param {string[]} missing
   * @returns {boolean} Whether it found any.
   */
  placeFixed(missing) {
    const names = missing.map(baseName);
    const found = missing.filter((path) => {
      const name = baseName(path);
      const isUnique = names.indexOf(name) === names.lastIndexOf(name);
      return isUnique && this.fixed.has(name) && !this.fixed.has(path);
    });
    for (const path of found) {
      this.fixed.set(path, /** @type {File} */ (this.fixed.get(baseName(path))));
    }
    return found.length > 0;
  }

  /**
   * Removes a fixed file under every name that it has.
   * @param {File} file
   */
  removeFixed(file) {
    for (const [name, held] of this.fixed) if (held === file) this.fixed.delete(name);
  }
}
