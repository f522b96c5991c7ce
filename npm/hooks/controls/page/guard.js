// Keeps the pages from reaching another machine, unless the user allows it.
'use strict';
const { lookup } = require('node:dns/promises');
const { readFileSync } = require('node:fs');
const { isIP } = require('node:net');
const { hostname, networkInterfaces } = require('node:os');
const { isThisMachine } = require('../../guard.js');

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

  /** @param {import('../../channel.js').Channel} channel */
  constructor(channel) {
    this.#channel = channel;
  }

  /**
   * Chromium resolves no other name, whatever asks for it. A test's routes still answer for any.
   * @param {string} browser
   * @param {{ args?: string[] }} options
   */
  launchOptions(browser, options) {
    if (browser !== 'chromium' || this.#channel.brief.allowRemote) return options;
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
  async watch(context) {
    const base = context._options?.baseURL;
    if (URL.canParse(base) && base.startsWith('http') && !(await isLocal(new URL(base)))) {
      this.#report(new URL(base));
      if (!this.#channel.brief.allowRemote) throw new Error(`The baseURL ${base} is on another machine`);
    }
    context.on('requestfailed', (/** @type {any} */ request) => {
      if (request.failure()?.errorText.includes('NAME_NOT_RESOLVED')) this.#report(new URL(request.url()));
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
  }
}

module.exports = { PageGuard };
