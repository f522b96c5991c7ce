// The Vitest reporter that the hook adds to a suite that runs by its own command.
'use strict';
const { reportFailure } = require('../../suite.js');

/**
 * @param {any} task a file, suite or test
 * @param {string[]} titles
 * @param {string} file
 */
function visit(task, titles, file) {
  const error = task.result?.errors?.[0];
  if (task.result?.state === 'fail' && error)
    reportFailure({ titles, file, error, isOutsideTest: Boolean(task.tasks) });
  for (const child of task.tasks ?? []) visit(child, [...titles, child.name], file);
}

module.exports = class FailureReporter {
  /**
   * Vitest 3 and later.
   * @param {{ task: unknown }[]} modules
   */
  onTestRunEnd(modules) {
    this.onFinished(modules.map((module) => module.task));
  }

  /** @param {any[]} files */
  onFinished(files = []) {
    for (const file of files) visit(file, [], file.filepath);
  }
};
