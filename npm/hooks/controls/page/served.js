// Finds the project's source for a place in a script that the page was served. Only a line that holds the call will do.
'use strict';
const { readFileSync, readdirSync } = require('node:fs');
const path = require('node:path');
const { fromRoot } = require('../../stack.js');

const MOST_FILES = 50_000;
/** A development server adds or drops lines above the call. */
const MOST_DRIFT = 60;

/** @type {Map<string, string[]> | undefined} by name */
let files;

/** @param {string} root */
function index(root) {
  /** @type {Map<string, string[]>} */
  const found = new Map();
  const folders = [root];
  for (let count = 0, folder; count < MOST_FILES && (folder = folders.shift());) {
    for (const entry of entriesOf(folder).filter(({ name }) => name !== 'node_modules' && !name.startsWith('.'))) {
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) folders.push(file);
      else found.set(entry.name, [...(found.get(entry.name) ?? []), fromRoot(root, file)]);
      count += 1;
    }
  }
  return found;
}

/** @param {string} folder */
function entriesOf(folder) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch {
    return [];
  }
}

/**
 * @param {{ url: string, line: number }[]} frames
 * @param {string} what such as `Math.random`
 * @param {string} root
 * @returns {import('../../protocol.js').Position | undefined}
 */
function servedPosition(frames, what, root) {
  const own = frames.find(({ url }) => !url.includes('/node_modules/'));
  if (!own) return undefined;
  const { pathname } = new URL(own.url);
  const names = path.extname(pathname) ? [pathname] : [`${pathname}.html`, `${pathname.replace(/\/$/, '')}/index.html`];
  const named = names.flatMap((name) => {
    const namesakes = (files ??= index(root)).get(path.posix.basename(name)) ?? [];
    const exact = namesakes.filter((file) => `/${file}`.endsWith(name));
    return exact.length > 0 ? exact : namesakes;
  });
  for (const file of named) {
    const lines = readFileSync(path.join(root, file), 'utf8').split('\n');
    const calling = lines.flatMap((text, at) => (text.includes(what.replace('crypto.', '')) ? at + 1 : []));
    const [line] = calling.toSorted((a, b) => Math.abs(a - own.line) - Math.abs(b - own.line));
    if (Math.abs(line - own.line) <= MOST_DRIFT) return { file, line };
  }
  return undefined;
}

module.exports = { servedPosition };
