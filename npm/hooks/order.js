// Names a runner's tests, and cuts and sorts its tree down to those that the plan wants.
'use strict';

/** @import { ListedTest, Plan, TestId } from './protocol.js' */

const SEPARATOR = ' › ';
const LAST = Number.MAX_SAFE_INTEGER;

/**
 * How to read one runner's tree.
 * @template Node
 * @typedef {object} Tree
 * @property {(node: Node) => Node[] | undefined} children undefined for a test
 * @property {(group: Node, children: Node[]) => void} setChildren
 * @property {(node: Node) => string} title
 * @property {(test: Node) => string} file
 * @property {(test: Node) => boolean} isSkipped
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
  /** @type {Node | undefined} */
  target;

  /**
   * @param {Plan} plan
   * @param {Tree<Node>} tree
   */
  constructor(plan, tree) {
    const { order } = plan.setting;
    const neighbours = order.mode === 'after' ? order.tests : [];
    this.#plan = plan;
    this.#tree = tree;
    this.#wanted = plan.target ? [...neighbours, plan.target] : neighbours;
    this.#ranks = new Map(this.#wanted.map((id, index) => [keyOf(id), id === plan.target ? LAST : index]));
  }

  /** @param {Node} test */
  idOf(test) {
    return this.#ids.get(test);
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
    return this.#plan.task === 'list' ? [] : this.#rankAll(nodes).map(({ node }) => node);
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
      const kept = this.#rankAll(children);
      this.#tree.setChildren(
        node,
        kept.map((child) => child.node),
      );
      return kept.some((child) => child.rank === LAST) ? LAST : kept[0]?.rank;
    }
    const rank = this.#ranks.get(keyOf(/** @type {TestId} */ (this.idOf(node))));
    if (rank === LAST) this.target = node;
    if (rank !== undefined) return rank;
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

module.exports = { Order, SEPARATOR };
