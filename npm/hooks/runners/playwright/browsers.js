// A browser outlasts the workers: it is a server of their parent's, and a worker's `launch` connects to it.
'use strict';
const { mkdtemp } = require('node:fs/promises');
const { createRequire } = require('node:module');
const path = require('node:path');
const { Patches } = require('../../patches.js');

/** @typedef {{ name: string, options: object }} Launch */
/** @typedef {{ url?: string, error?: string }} Endpoint */

class Browsers {
  /** @type {Map<string, any>} by how each was launched */
  #servers = new Map();

  /**
   * @param {string} script any of Playwright's
   * @param {Launch} launch
   * @returns {Promise<Endpoint>}
   */
  async endpoint(script, launch) {
    const key = JSON.stringify(launch);
    try {
      if (!this.#servers.has(key)) {
        const type = createRequire(script)('playwright-core')[launch.name];
        const server = await type.launchServer({ ...launch.options, host: '127.0.0.1' });
        this.#servers.set(
          key,
          server.on('close', () => this.#servers.delete(key)),
        );
      }
      return { url: this.#servers.get(key).wsEndpoint() };
    } catch (error) {
      return { error: String(/** @type {Error} */ (error).message) };
    }
  }

  async close() {
    await Promise.allSettled([...this.#servers.values()].map((server) => server.close()));
  }
}

/**
 * A connected browser gives no path for a download, so it gets that of a copy.
 * @param {any} download
 * @param {string} scratch
 */
function givePath(download, scratch) {
  /** @type {Promise<string> | undefined} */
  let saved;
  const save = async () => {
    const file = path.join(await mkdtemp(path.join(scratch, 'download-')), 'file');
    await download.saveAs(file);
    return file;
  };
  download.path = () => (saved ??= save());
}

/**
 * In a worker, in place of `type.launch()`.
 * @param {any} type such as `chromium`
 * @param {object} options
 * @param {string} scratch a folder
 */
async function connectToShared(type, options, scratch) {
  /** @type {Endpoint} */
  const { url, error } = await new Promise((resolve) => {
    const listen = (/** @type {any} */ { browser }) => browser && process.off('message', listen) && resolve(browser);
    process.on('message', listen);
    process.send?.({ launch: { name: type.name(), options } });
  });
  // With our frames in its stack, it would pass for a fault of the hooks.
  if (error) throw Object.assign(new Error(error), { stack: `Error: ${error}` });
  const browser = await type.connect(url);
  new Patches().wrap(browser, 'newContext', async (proceed) =>
    (await proceed()).on('page', (/** @type {any} */ page) =>
      page.on('download', (/** @type {any} */ download) => givePath(download, scratch)),
    ),
  );
  return browser;
}

module.exports = { Browsers, connectToShared };
