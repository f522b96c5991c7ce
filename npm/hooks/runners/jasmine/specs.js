// Reads the tree and the events of Jasmine, and of the copy of it that Jest has as jest-jasmine2.
'use strict';

/** @typedef {any} Node a suite or a spec */

/**
 * @param {(spec: Node) => string} file
 * @returns {import('../../order.js').Tree<Node>}
 */
function treeOf(file) {
  return {
    children: (node) => node.children,
    setChildren: (suite, children) => (suite.children = children),
    title: (node) => String(node.description),
    file,
    isSkipped: (spec) => Boolean(spec.markedPending || spec.markedTodo || spec.disabled),
    hasAfterHook: (suite) => suite.afterAllFns.length > 0,
    skip: (spec) => spec.pend(),
    empty: (spec) => (spec.queueableFn.fn = (/** @type {() => void} */ done) => done()),
  };
}

/**
 * @param {Node} node
 * @returns {Node[]}
 */
const specsIn = (node) => node.children?.flatMap(specsIn) ?? [node];

/**
 * Jasmine keeps only the text of what was thrown, and Jest does the same with some errors.
 * @param {{ error?: unknown, matcherName?: string, message: string, stack?: string }} expectation that failed
 */
function errorOf({ error, matcherName, message: text, stack }) {
  if (error && typeof error === 'object') return error;
  const [head] = String(error || text).split(/\n\s+at /);
  const [, name, message = head] = /^(?:Failed: )?(\w*Error)(?: \[\w+\])?: (.*)/s.exec(head) ?? [];
  const isAssertion = matcherName || /^assert\b/.test(head.replaceAll(/\p{Cc}\[\d+m/gu, ''));
  return { name: isAssertion ? 'AssertionError' : (name ?? 'Error'), message, stack: `${stack}\n${error}` };
}

/**
 * Jasmine 3 runs a spec even though a `beforeAll` around it has failed.
 * @type {(suite: Node, spec: Node) => any}
 */
const failureAround = (suite, spec) =>
  suite?.children &&
  (suite.result?.failedExpectations?.[0] ??
    failureAround(
      suite.children.find((/** @type {Node} */ it) => specsIn(it).includes(spec)),
      spec,
    ));

/**
 * @param {Node} node
 * @param {(own: number | undefined) => number} limit
 */
function setLimits(node, limit) {
  const { queueableFn, beforeFns, afterFns, beforeAllFns, afterAllFns, children = [] } = node;
  for (const it of [queueableFn, beforeFns, afterFns, beforeAllFns, afterAllFns].flat().filter((it) => it?.fn)) {
    const own = it.timeout;
    it.timeout = typeof own === 'function' ? () => limit(own()) : limit(own);
  }
  for (const child of children) setLimits(child, limit);
}

/**
 * Just before the specs run.
 * @param {any} env
 * @param {Node} top
 * @param {import('../../trial.js').Trial<Node>} trial
 * @param {{ DEFAULT_TIMEOUT_INTERVAL?: number }} jasmine
 */
function follow(env, top, trial, jasmine) {
  const specs = new Map(specsIn(top).map((spec) => [spec.id, spec]));
  top.children = trial.arrange(top.children);
  if (top.children.length === 0) [top.beforeAllFns, top.afterAllFns] = [[], []];
  if (trial.plan.setting.timeoutFactor)
    setLimits(top, (own) => trial.limit(own || Number(jasmine.DEFAULT_TIMEOUT_INTERVAL)));
  /** @type {Node[]} those that a failed `beforeAll` kept from running. Its error comes with their suite's end. */
  const stopped = [];
  /** @param {any} result */
  const endStopped = ({ failedExpectations: [first] = [] } = {}) => {
    if (first) for (const spec of stopped.splice(0)) trial.end(spec, 'failed', errorOf(first));
  };
  env.addReporter({
    suiteDone: endStopped,
    jasmineDone: endStopped,
    specStarted(/** @type {any} */ { id }) {
      const { timeout } = specs.get(id).queueableFn;
      const own = typeof timeout === 'function' ? timeout() : timeout;
      trial.begin(specs.get(id), own || jasmine.DEFAULT_TIMEOUT_INTERVAL);
    },
    specDone(/** @type {any} */ { id, status, failedExpectations: [first] }) {
      if (first?.message.startsWith('Not run because a beforeAll')) return void stopped.push(specs.get(id));
      const hasRun = status === 'passed' || status === 'failed';
      const spec = specs.get(id);
      const failure = (trial.awaited.includes(spec) && failureAround(top, spec)) || first;
      trial.end(spec, !hasRun ? 'skipped' : failure ? 'failed' : 'passed', failure && errorOf(failure));
    },
  });
}

module.exports = { follow, specsIn, treeOf };
