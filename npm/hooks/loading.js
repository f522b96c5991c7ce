// Notices the files that change something outside the process as they load. Only their `after` hooks can undo that.
'use strict';
const { Patches } = require('./patches.js');
const { projectCaller } = require('./stack.js');

const FILE_CHANGES = ['appendFile', 'copyFile', 'cp', 'mkdir', 'mkdtemp', 'rename', 'symlink', 'writeFile'];
const PROGRAM_STARTS = ['exec', 'execFile', 'spawn'];

class Loading {
  /** @type {Set<string>} */
  untidyFiles = new Set();
  #file = '';
  /** @type {Patches | undefined} */
  #patches;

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
          if (projectCaller(false)?.file) this.untidyFiles.add(this.#file);
          return proceed();
        });
      }
    };
    watch(fs, FILE_CHANGES);
    watch(fs.promises, FILE_CHANGES);
    watch(childProcess, PROGRAM_STARTS);
    require('node:module').syncBuiltinESMExports();
  }

  end() {
    if (!this.#patches) return;
    this.#patches.undo();
    this.#patches = undefined;
    require('node:module').syncBuiltinESMExports();
  }
}

module.exports = { Loading };
