// The rules that the crate and the hooks both keep: nothing uses a higher floor, and nothing is in a loop.
'use strict';

/**
 * @typedef {object} Use
 * @property {string} from a file
 * @property {string} to a file
 * @property {boolean} canLoop false for a re-export, and in a file's own tests
 */

/**
 * Each loop that a depth-first walk closes. There are none only if the graph has none.
 * @param {string[][]} edges
 */
function loopsIn(edges) {
  /** @type {Set<string>} */
  const loops = new Set();
  /** @type {Set<string>} */
  const walked = new Set();
  /** @type {(node: string, trail: string[]) => void} */
  const walk = (node, trail) => {
    if (trail.includes(node)) loops.add([...trail.slice(trail.indexOf(node)), node].join(' → '));
    if (walked.has(node)) return;
    walked.add(node);
    for (const [from, to] of edges) if (from === node && to !== node) walk(to, [...trail, node]);
  };
  for (const [from] of edges) walk(from, []);
  return [...loops];
}

/**
 * @param {string[]} files
 * @param {Use[]} uses
 * @param {string[]} floors lowest first, each the names of its parts
 * @param {(file: string) => string} partOf
 */
function faultsOf(files, uses, floors, partOf) {
  /** @param {string} file */
  const floorOf = (file) => floors.findIndex((floor) => floor.split(' ').includes(partOf(file)));
  /** @param {Use} use */
  const goesUp = ({ from, to }) => floorOf(to) > floorOf(from);
  const allowed = uses.filter((use) => !goesUp(use));
  const loops = [
    ...loopsIn(allowed.map(({ from, to }) => [partOf(from), partOf(to)])),
    ...loopsIn(allowed.filter(({ canLoop }) => canLoop).map(({ from, to }) => [from, to])),
  ];
  return [
    ...files.filter((file) => floorOf(file) < 0).map((file) => `${file}: ${partOf(file)} is on no floor`),
    ...uses.filter(goesUp).map(({ from, to }) => `${from}: ${partOf(from)} uses ${partOf(to)}, which is above it`),
    ...loops.map((loop) => `a loop: ${loop}`),
  ];
}

module.exports = { faultsOf };
