// Reads the tree and the events of jest-circus.
'use strict';
const { ownFrames } = require('../../stack.js');

/** @import { Trial } from '../../trial.js' */
/** @typedef {any} Node a describe block or a test */

/**
 * Before Jest 26.1, a block has no type, and runs its own tests before the blocks in it.
 * @param {Node} node
 * @returns {Node[] | undefined}
 */
const childrenOf = (node) => (node.type || !node.children ? node.children : [...node.tests, ...node.children]);

/** @type {(block: Node, children: Node[]) => void} */
function setChildren(block, children) {
  block.children = block.type ? children : children.filter((child) => child.children);
  block.tests = children.filter((child) => !child.children);
}

/**
 * @param {string} file
 * @param {string} absolute
 * @param {() => any} state jest-circus's
 * @returns {import('../../order.js').Tree<Node>}
 */
function treeOf(file, absolute, state) {
  /** @type {(node: Node) => boolean} */
  const isOff = (node) => Boolean(node) && (node.mode === 'skip' || node.mode === 'todo' || isOff(node.parent));
  /** @type {(node: Node) => string[]} */
  const titlesOf = (node) => (node.parent ? [...titlesOf(node.parent), node.name] : []);
  return {
    children: childrenOf,
    setChildren,
    title: (node) => String(node.name),
    file: () => file,
    isSkipped: (test) =>
      isOff(test) ||
      state().testNamePattern?.test(titlesOf(test).join(' ')) === false ||
      (state().hasFocusedTests && test.mode !== 'only'),
    hasAfterHook: (block) => block.hooks.some((/** @type {Node} */ hook) => hook.type === 'afterAll'),
    skip: (test) => (test.mode = 'skip'),
    empty: (test) => Object.assign(test, { fn() {}, failing: false }),
    isConcurrent: (test) => Boolean(test.concurrent),
    line: (test) => ownFrames(String(test.asyncError?.stack)).find((frame) => frame.file === absolute)?.line,
  };
}

/**
 * Jest keeps an error beside one made where the test was declared. A timeout is only a string.
 * @param {unknown} entry
 */
function errorOf(entry) {
  if (!Array.isArray(entry)) return entry;
  const [error, declared] = entry;
  return error ?? declared;
}

/**
 * @param {Node} root
 * @param {any} state
 * @param {Trial<Node>} trial
 */
function lengthenLimits(root, state, trial) {
  /** @type {(node: Node) => Node[]} */
  const within = (node) => [node, ...(node.hooks ?? []), ...(childrenOf(node) ?? []).flatMap(within)];
  for (const it of within(root)) it.timeout &&= trial.limit(it.timeout);
  state.testTimeout = trial.limit(state.testTimeout);
}

/**
 * @param {Trial<Node>} trial
 * @param {any} realm
 * @param {any} event
 * @param {any} state
 */
function onEvent(trial, realm, { name, test }, state) {
  if (name === 'run_start') {
    const root = state.rootDescribeBlock;
    const kept = trial.arrange(childrenOf(root) ?? []);
    setChildren(root, kept);
    if (kept.length === 0) root.hooks = [];
    if (trial.plan.setting.timeoutFactor) lengthenLimits(root, state, trial);
    if (state.describeRetryOptions) state.describeRetryOptions = new WeakMap();
    Object.defineProperty(realm, Symbol.for('RETRY_TIMES'), { get: () => 0, set() {}, configurable: true });
  } else if (name === 'test_start') {
    trial.begin(test, test.timeout ?? state.testTimeout);
  } else if (name === 'test_skip' || name === 'test_todo') {
    trial.end(test, 'skipped');
  } else if (name === 'test_done') {
    trial.end(test, test.errors.length > 0 ? 'failed' : 'passed', errorOf(test.errors[0]));
  }
}

module.exports = { onEvent, treeOf };
