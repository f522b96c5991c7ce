// Keeps the pages from reaching another machine, unless the user allows it. It lasts as long as the process.
'use strict';
const { lookup } = require('node:dns/promises');
const { readFileSync } = require('node:fs');
const { isIP } = require('node:net');
const { hostname, networkInterfaces } = require('node:os');
const { isThisMachine } = require('../../guard.js');
const { Patches } = require('../../patches.js');

const RULES = '--host-resolver-rules=';

/** The names and addresses by which this machine knows itself. */
function ownNames() {
  const addresses = Object.values(networkInterfaces()).flatMap((own) => own?.map(({ address }) => address) ?? []);
  let hosts = '';
  try {
    hosts = readFileSync(process.platform === 'win32' ? 'C:/Windows/System32/drivers/etc/hosts' : '/etc/hosts', 'utf8');
  } catch {}
  const listed = hosts.split('\n').map((line) => line.replace(/#.*/, '').trim().split(/\s+/));
  const aliases = listed.flatMap(([address, ...names]) =>
    isIP(address) && address !== '0.0.0.0' && isThisMachine(address) ? names : [],
  );
  return [...new Set(['localhost', '*.localhost', '127.*', '0.0.0.0', '::1', hostname(), ...addresses, ...aliases])];
}

/** @param {URL} url */
async function isLocal({ hostname: host }) {
  const bare = host.replace(/^\[|\]$/g, '');
  if (/(^|\.)localhost$/.test(bare)) return true;
  return isThisMachine(isIP(bare) ? bare : ((await lookup(bare).catch(() => undefined))?.address ?? ''));
}

class PageGuard {
  #channel;
  #playwright;

  /**
   * @param {import('../../channel.js').Channel} channel
   * @param {any} playwright
   */
  constructor(channel, playwright) {
    this.#channel = channel;
    this.#playwright = playwright;
    const [patches, types] = [new Patches(), Object.getPrototypeOf(playwright.chromium)];
    /** @param {any} browser */
    const watchAll = async (browser) => {
      patches.wrap(browser, 'newContext', async (proceed) => this.#watch(await proceed()));
      await Promise.all(browser.contexts().map((/** @type {any} */ context) => this.#watch(context)));
      return browser;
    };
    patches.wrap(types, 'launch', (proceed, [given], type) =>
      proceed([this.launchOptions(type, given)]).then(watchAll),
    );
    patches.wrap(types, 'launchPersistentContext', async (proceed, [folder, given], type) =>
      this.#watch(await proceed([folder, this.launchOptions(type, given)])),
    );
    for (const method of ['connect', 'connectOverCDP'])
      patches.wrap(types, method, (proceed) => proceed().then(watchAll));
  }

  /**
   * Chromium resolves no other name, whatever asks for it. A test's routes still answer for any.
   * @param {any} type such as `chromium`
   * @param {object | undefined} given
   */
  launchOptions(type, given) {
    /** @type {{ args?: string[] }} */
    const options = { ...(this.#playwright._defaultLaunchOptions ?? type._defaultLaunchOptions), ...given };
    if (type.name() !== 'chromium' || this.#channel.brief.allowRemote) return options;
    const { args = [] } = options;
    const own = args.filter((arg) => arg.startsWith(RULES)).map((arg) => arg.slice(RULES.length).replaceAll('"', ''));
    const rules = [...own, 'MAP * ~NOTFOUND', ...ownNames().map((name) => `EXCLUDE ${name}`)];
    return { ...options, args: [...args.filter((arg) => !arg.startsWith(RULES)), RULES + rules.join(', ')] };
  }

  /** @param {URL} url */
  #report({ hostname: host, port, protocol }) {
    this.#channel.emit({ type: 'remote', address: `${host}:${port || (protocol === 'https:' ? 443 : 80)}` });
  }

  /** @param {any} context */
  async #watch(context) {
    const base = context._options?.baseURL;
    if (URL.canParse(base) && base.startsWith('http') && !(await isLocal(new URL(base)))) {
      this.#report(new URL(base));
      if (!this.#channel.brief.allowRemote) throw new Error(`The baseURL ${base} is on another machine`);
    }
    context.on('requestfailed', async (/** @type {any} */ request) => {
      if (!request.failure()?.errorText.includes('NAME_NOT_RESOLVED')) return;
      const url = new URL(request.url());
      // A test may abort a request in the same words.
      if (!(await isLocal(url))) this.#report(url);
    });
    /** @type {Set<string>} */
    const judged = new Set();
    context.on('response', async (/** @type {any} */ response) => {
      const url = new URL(response.url());
      if (judged.has(url.host) || !url.protocol.startsWith('http')) return;
      judged.add(url.host);
      const address = (await response.serverAddr().catch(() => undefined))?.ipAddress?.replace(/^\[|\]$/g, '');
      if (address && !isThisMachine(address)) this.#report(url);
    });
    return context;
  }
}

module.exports = { PageGuard };
