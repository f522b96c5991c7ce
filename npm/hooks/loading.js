// Notices the files and suites that change something outside the process as they load. Their `after` hooks may undo it.
'use strict';
const { readFileSync } = require('node:fs');
const path = require('node:path');
const { destination } = require('./guard.js');
const { Patches } = require('./patches.js');
const { sourcePosition } = require('./source-position.js');
const { frameIn, projectCaller } = require('./stack.js');

const FILE_CHANGES = ['appendFile', 'copyFile', 'cp', 'mkdir', 'mkdtemp', 'rename', 'symlink', 'writeFile'];
const MOST_LINES = 1000;
const PROGRAM_STARTS = ['exec', 'execFile', 'spawn'];

/**
 * The lines that open the blocks around a line, going by indentation. No runner says which suite it is declaring.
 * @param {{ file: string, line: number }} position
 */
function openingLines({ file, line }) {
  const [own = '', ...earlier] = readFileSync(file, 'utf8').split('\n').slice(0, line).toReversed();
  let indent = own.search(/\S/);
  return earlier.filter((text) => {
    const isOuter = text.trim() !== '' && text.search(/\S/) < indent;
    if (isOuter) indent = text.search(/\S/);
    return isOuter;
  });
}

class Loading {
  /** @type {Map<string, string[]>} each file that made a change, with the opening lines of the suites that did */
  untidy = new Map();
  #root;
  #file = '';
  /** @type {Patches | undefined} */
  #patches;

  /** @param {string} root */
  constructor(root) {
    this.#root = root;
  }

  /** @param {string} file */
  begin(file) {
    this.#file = file;
    if (this.#patches) return;
    const patches = (this.#patches = new Patches());
    const [fs, childProcess] = [require('node:fs'), require('node:child_process')];
    /** @type {(owner: object, names: string[]) => void} */
    const watch = (owner, names) => {
      for (const name of names.flatMap((it) => [it, `${it}Sync`])) {
        patches.wrap(owner, name, (proceed) => {
          this.#note();
          return proceed();
        });
      }
    };
    watch(fs, FILE_CHANGES);
    watch(fs.promises, FILE_CHANGES);
    watch(childProcess, PROGRAM_STARTS);
    // Only closing the server removes its socket's file.
    patches.wrap(require('node:net').Server.prototype, 'listen', (proceed, args) => {
      if (!destination(args).host) this.#note();
      return proceed();
    });
    require('node:module').syncBuiltinESMExports();
  }

  #note() {
    const [caller, file] = [projectCaller(false), path.join(this.#root, this.#file)];
    if (!caller?.file) return;
    const frame = frameIn(file, caller);
    const lines =
      frame && (this.untidy.get(this.#file)?.length ?? 0) < MOST_LINES
        ? openingLines({ ...sourcePosition(frame, file), file })
        : [];
    this.untidy.set(this.#file, [...(this.untidy.get(this.#file) ?? []), ...lines]);
  }

  end() {
    if (!this.#patches) return;
    this.#patches.undo();
    this.#patches = undefined;
    require('node:module').syncBuiltinESMExports();
  }
}

module.exports = { Loading };
