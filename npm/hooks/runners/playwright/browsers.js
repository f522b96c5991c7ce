// A browser outlasts the workers: it is a server of their parent's, and a worker's `launch` connects to it.
'use strict';
const { createRequire } = require('node:module');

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
 * In a worker, in place of `type.launch()`.
 * @param {any} type such as `chromium`
 * @param {object} options
 */
async function connectToShared(type, options) {
  /** @type {Endpoint} */
  const { url, error } = await new Promise((resolve) => {
    const listen = (/** @type {any} */ { browser }) => browser && process.off('message', listen) && resolve(browser);
    process.on('message', listen);
    process.send?.({ launch: { name: type.name(), options } });
  });
  if (error) throw new Error(error);
  const browser = await type.connect(url);
  // It is on this machine, so the paths of its downloads are good.
  if (browser._connection?._isRemote) browser._connection._isRemote = false;
  return browser;
}

module.exports = { Browsers, connectToShared };
