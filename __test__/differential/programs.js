// Makes a small program from a seed: a few pieces, each with its own files or sockets, at once or in turn.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { Generator } = require('../../npm/hooks/controls/generator.js');

/**
 * A piece makes all its choices at once, and returns the function to run in an empty folder. That asserts what Node
 * guarantees about order, and returns only what no schedule can change.
 * @typedef {(dice: Dice) => (folder: string) => Promise<unknown>} Piece
 * @type {Record<string, Piece>}
 */
const PIECES = {
  ...require('./files.js'),
  ...require('./network.js'),
  ...require('./timers.js'),
  ...require('./children.js'),
  ...require('./compression.js'),
  ...require('./tasks.js'),
};

class Dice {
  #generator;

  /** @param {number} seed */
  constructor(seed) {
    this.#generator = new Generator(String(seed));
  }

  between = (least, most) => least + Math.floor(this.#generator.fraction() * (most - least + 1));
  pick = (...choices) => choices[this.between(0, choices.length - 1)];
  flip = () => this.pick(true, false);
  some = (least, most, make) => Array.from({ length: this.between(least, most) }, (_, index) => make(index));
  word = () => this.#generator.bytes(this.between(1, 6)).toString('hex');
}

/**
 * Consecutive seeds lead with each piece in turn.
 * @param {number} seed
 */
function programOf(seed) {
  const dice = new Dice(seed);
  const all = Object.keys(PIECES);
  const names = [all[seed % all.length], ...dice.some(0, 1, () => dice.pick(...all))];
  const pieces = names.map((name) => PIECES[name](dice));
  const isAtOnce = dice.flip();
  async function run() {
    const root = fs.mkdtempSync(path.join(os.tmpdir(), 'differential-'));
    const start = (piece) => piece(fs.mkdtempSync(path.join(root, 'piece-')));
    try {
      if (isAtOnce) return await Promise.all(pieces.map(start));
      const results = [];
      for (const piece of pieces) results.push(await start(piece));
      return results;
    } finally {
      fs.rmSync(root, { recursive: true, force: true });
    }
  }
  return { name: names.join(isAtOnce ? ' beside ' : ' then '), run };
}

module.exports = { PIECE_COUNT: Object.keys(PIECES).length, programOf };
