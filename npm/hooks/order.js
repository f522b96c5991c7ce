// Names a runner's tests, and cuts and sorts its tree down to those that the plan wants.
'use strict';

/** @import { ListedTest, Plan, TestId } from './protocol.js' */

const SEPARATOR = ' › ';
const AFTERWARDS = Number.MAX_SAFE_INTEGER;
const LAST = AFTERWARDS - 1;

/**
 * How to read one runner's tree.
 * @template Node
 * @typedef {object} Tree
 * @property {(node: Node) => Node[] | undefined} children undefined for a test
 * @property {(group: Node, children: Node[]) => void} setChildren
 * @property {(node: Node) => string} title
 * @property {(test: Node) => string} file
 * @property {(test: Node) => boolean} isSkipped
 * @property {(group: Node) => boolean} hasAfterHook
 * @property {(test: Node) => void} skip
 * @property {(test: Node) => void} empty replaces its body with one that does nothing
 * @property {() => void} [giveUp] ends the running test or hook, for a runner that may have no timeout on it
 * @property {(test: Node) => boolean} [isConcurrent]
 * @property {(test: Node) => number | undefined} [line]
 * @property {boolean} [hasSubtests] a test may declare more tests while it runs
 */

/** @param {TestId} id */
const keyOf = ({ file, name, occurrence }) => `${file}\0${name}\0${occurrence}`;

/** @template {object} Node */
class Order {
  #plan;
  #tree;
  /** @type {Map<Node, TestId>} */
  #ids = new Map();
  /** @type {Map<string, number>} */
  #namesakes = new Map();
  /** @type {TestId[]} */
  #wanted;
  /** @type {Map<string, number>} */
  #ranks;
  #untidy;
  #isAbandoned = false;
  /** @type {Set<Node>} tests that run empty, and the groups that run only for them, so that `after` hooks run */
  standIns = new Set();
  /** @type {Node | undefined} */
  target;
  /** @type {Node[]} the tests that are to run */
  chosen = [];

  /**
   * @param {Plan} plan
   * @param {Tree<Node>} tree
   * @param {Map<string, string[]>} untidy see `Loading`
   */
  constructor(plan, tree, untidy) {
    const { order } = plan.setting;
    const neighbours = order.mode === 'after' ? order.tests : [];
    this.#plan = plan;
    this.#tree = tree;
    this.#untidy = untidy;
    this.#wanted = plan.target ? [...neighbours, plan.target] : neighbours;
    this.#ranks = new Map(this.#wanted.map((id, index) => [keyOf(id), id === plan.target ? LAST : index]));
  }

  /** @param {Node} test */
  idOf(test) {
    return this.standIns.has(test) ? undefined : this.#ids.get(test);
  }

  /**
   * Gives every test under `nodes` its id.
   * @param {Node[]} nodes
   * @param {string[]} [titles] of the groups around them
   * @returns {Node[]} the tests
   */
  name(nodes, titles = []) {
    return nodes.flatMap((node) => {
      const path = [...titles, this.#tree.title(node)];
      const children = this.#tree.children(node);
      if (children) return this.name(children, path);
      const first = { name: path.join(SEPARATOR).toWellFormed(), file: this.#tree.file(node), occurrence: 0 };
      const id = { ...first, occurrence: this.#namesakes.get(keyOf(first)) ?? 0 };
      this.#namesakes.set(keyOf(first), id.occurrence + 1);
      this.#ids.set(node, id);
      return [node];
    });
  }

  /**
   * @param {Node} test
   * @returns {ListedTest}
   */
  listed(test) {
    const id = /** @type {TestId} */ (this.idOf(test));
    return { ...id, line: this.#tree.line?.(test) ?? null, skipped: this.#tree.isSkipped(test) };
  }

  /**
   * The named nodes to run, in order. Nothing starts after the target, unless it would run beside it.
   * @param {Node[]} nodes
   */
  select(nodes) {
    const path = this.target ? [] : this.#pathToStandIn(nodes);
    const kept = this.#rankAll(nodes).map(({ node }) => node);
    return kept.length > 0 ? kept : this.#keepOnly(path);
  }

  /** @param {{ has: (test: Node) => boolean }} running */
  skipAllBut(running) {
    this.#isAbandoned = true;
    for (const test of this.#ids.keys()) if (this.idOf(test) && !running.has(test)) this.#tree.skip(test);
  }

  /** @param {string} file */
  isUntidy(file) {
    return this.#untidy.has(file);
  }

  /**
   * The groups that lead to a test of an untidy file, and that test. An `after` hook may rely on its suite's tests, so
   * it passes only through a suite that has none, that made a change itself, or that holds every test.
   * @param {Node[]} nodes
   * @returns {Node[]}
   */
  #pathToStandIn(nodes) {
    for (const node of this.#untidy.size > 0 ? nodes : []) {
      const children = this.#tree.children(node);
      if (!children && !this.#tree.isSkipped(node) && this.isUntidy(this.#tree.file(node))) return [node];
      const path = children ? [node, ...this.#pathToStandIn(children)] : [];
      if (path.length > 1 && (nodes.length === 1 || !this.#tree.hasAfterHook(node) || this.#hasMadeChange(path)))
        return path;
    }
    return [];
  }

  /** @param {Node[]} path from a group to one of its tests */
  #hasMadeChange(path) {
    const lines = this.#untidy.get(this.#tree.file(path[path.length - 1])) ?? [];
    return ["'", '"', '`'].some((quote) =>
      lines.some((line) => line.includes(quote + this.#tree.title(path[0]) + quote)),
    );
  }

  /**
   * @param {Node[]} path
   * @returns {Node[]} its first node, if it has one
   */
  #keepOnly([node, ...below]) {
    if (!node) return [];
    this.standIns.add(node);
    if (below.length > 0) this.#tree.setChildren(node, this.#keepOnly(below));
    else this.#tree.empty(node);
    return [node];
  }

  /**
   * Whether a test runs only for the sake of a subtest.
   * @param {Node} test
   */
  holdsWantedSubtest(test) {
    const id = this.idOf(test);
    if (!id || !this.#tree.hasSubtests || this.#ranks.has(keyOf(id))) return false;
    return this.#wanted.some(({ file, name }) => file === id.file && name.startsWith(id.name + SEPARATOR));
  }

  /**
   * @param {Node[]} nodes
   * @returns {{ node: Node, rank: number }[]}
   */
  #rankAll(nodes) {
    const ranked = nodes.flatMap((node) => {
      const rank = this.#rank(node, nodes);
      if (rank !== undefined && !this.#tree.children(node)) this.chosen.push(node);
      return rank === undefined ? [] : [{ node, rank }];
    });
    return this.#plan.setting.order.mode === 'declared' ? ranked : ranked.toSorted((a, b) => a.rank - b.rank);
  }

  /**
   * @param {Node} node
   * @param {Node[]} siblings
   * @returns {number | undefined} undefined to leave it out
   */
  #rank(node, siblings) {
    const children = this.#tree.children(node);
    if (children) {
      const below = this.#tree.hasAfterHook(node) ? this.#pathToStandIn(children) : [];
      const path = below.length > 0 && this.#hasMadeChange([node, ...below]) ? below : [];
      const ranked = this.#rankAll(children);
      const kept = ranked.length > 0 ? ranked.map((child) => child.node) : this.#keepOnly(path);
      this.#tree.setChildren(node, kept);
      if (kept.length > 0 && kept.every((child) => this.standIns.has(child))) {
        this.standIns.add(node);
        return AFTERWARDS;
      }
      return ranked.some((child) => child.rank === LAST) ? LAST : ranked[0]?.rank;
    }
    if (this.#plan.task === 'list' || this.#isAbandoned) return undefined;
    const rank = this.#ranks.get(keyOf(/** @type {TestId} */ (this.idOf(node))));
    if (rank === LAST) this.target = node;
    if (rank !== undefined) return rank;
    if (this.#plan.round && this.#plan.setting.order.mode !== 'declared') return undefined;
    if (this.holdsWantedSubtest(node)) return this.#holdsTarget(node) ? LAST : 0;
    if (this.#plan.setting.order.mode !== 'declared') return undefined;
    return !this.target || this.#runsBesideTarget(node, siblings) ? 0 : undefined;
  }

  /** @param {Node} test */
  #holdsTarget(test) {
    return this.#plan.target?.name.startsWith(this.idOf(test)?.name + SEPARATOR);
  }

  /**
   * @param {Node} test
   * @param {Node[]} siblings
   */
  #runsBesideTarget(test, siblings) {
    const from = siblings.indexOf(/** @type {Node} */ (this.target));
    return from >= 0 && siblings.slice(from, siblings.indexOf(test) + 1).every((n) => this.#tree.isConcurrent?.(n));
  }
}

module.exports = { Order, SEPARATOR, keyOf };
