// Reads fixtures/releases/1, and compares today's output with it.
const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, createProject } = require('./support.js');

const FROZEN = path.join(ROOT, 'fixtures', 'releases', '1');

/** Their wording may change. */
const SENTENCES = ['evidence', 'remediation', 'description', 'hints', 'notes', 'reason', 'warnings'];
/** How a diagnosis reaches its verdict may change, and differs from one to the next. */
const EFFORT = ['startedAt', 'durationMs', 'totalRuns', 'runs', 'failed', 'failedRuns', 'count', 'rulesOut'];
/** `command` goes through the link to node_modules. */
const LOOSE_IN_DIAGNOSIS = [...SENTENCES, ...EFFORT, 'command'];

const read = (name) => fs.readFileSync(path.join(FROZEN, name), 'utf8');
const readJson = (name) => JSON.parse(read(name));
const readLines = (name) => read(name).trimEnd().split('\n').map(JSON.parse);

/** A copy of the frozen project, with the frozen history unless `files` are given. */
function frozenProject(t, files = { '.flakerad/history.jsonl': read('history.jsonl') }) {
  const cwd = createProject(t, files);
  fs.cpSync(path.join(FROZEN, 'project'), cwd, { recursive: true });
  return cwd;
}

const typeOf = (value) => (value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value);

/** Today's value has all that the frozen one has, and may have new keys. Under a `loose` key only types count. */
function assertKeeps(today, frozen, loose = []) {
  function compare(now, then, where, isExact) {
    const type = typeOf(then);
    assert.equal(typeOf(now), type, `${where} was ${type}, and is ${typeOf(now)}`);
    if (type === 'object') {
      for (const key in then) compare(now[key], then[key], `${where}.${key}`, isExact && !loose.includes(key));
    } else if (type === 'array') {
      if (isExact) assert.equal(now.length, then.length, `${where} had ${then.length} items, and has ${now.length}`);
      if (then.length > 0) now.forEach((item, n) => compare(item, then[isExact ? n : 0], `${where}[${n}]`, isExact));
    } else if (isExact) {
      assert.equal(now, then, `${where} was ${then}, and is ${now}`);
    }
  }
  compare(today, frozen, 'output', true);
}

module.exports = { FROZEN, LOOSE_IN_DIAGNOSIS, SENTENCES, assertKeeps, frozenProject, read, readJson, readLines };
