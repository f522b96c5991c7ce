// Has a warm worker load the project's modules anew for each plan. Only CommonJS allows that.
'use strict';
const path = require('node:path');
const { isProjectFile } = require('../../stack.js');

class Modules {
  /** The configuration, and what it loaded. */
  #lasting = new Set(Object.keys(require.cache));
  /** @type {Map<string, number>} */
  #reloads = new Map();

  /**
   * Playwright remembers a file's tests by its path, so each reload spells that in a new way.
   * @param {string} file
   */
  pathFor(file) {
    const bits = [...(this.#reloads.get(file)?.toString(2) ?? '')];
    const detour = bits.map((bit) => (bit === '1' ? `${path.sep}.` : path.sep)).join('');
    return path.dirname(file) + detour + path.sep + path.basename(file);
  }

  /**
   * Whether the file will be loaded anew.
   * @param {string} file
   */
  forget(file) {
    if (!(file in require.cache)) return false;
    for (const loaded of Object.keys(require.cache))
      if (!this.#lasting.has(loaded) && isProjectFile(loaded)) delete require.cache[loaded];
    this.#reloads.set(file, (this.#reloads.get(file) ?? 0) + 1);
    return true;
  }
}

module.exports = { Modules };
