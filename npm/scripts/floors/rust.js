// Reads which files of the crate use which. A name is followed through re-exports to the file that defines it.
'use strict';
const fs = require('node:fs');
const path = require('node:path');

/** @import { Use } from './rules.js' */

/**
 * @typedef {object} Module
 * @property {string} file from the crate's folder, with forward slashes
 * @property {string[]} path from the crate's root
 * @property {string} code without its inline tests
 * @property {string} tests
 */

const COMMENT_OR_TEXT = /\/\/.*|\br(#*)"[^]*?"\1|"(?:\\[^]|[^"\\])*"|'(?:\\.|[^'\\])'/g;
const USE = /\b(pub(?:\(\w+\))? )?use ([^;]+);/g;
const PATH = /(?<![:\w])\w+(?:::\w+)+/g;

/**
 * `a::{b, c::{self, d}}` gives a::b, a::c and a::c::d.
 * @param {string} tree
 * @returns {string[][]}
 */
function pathsOf(tree) {
  const innermost = /([\w:]*)\{([^{}]*)\}/;
  let flat = tree.replace(/\s+as\s+\w+/g, '').replace(/\s/g, '');
  while (innermost.test(flat)) flat = flat.replace(innermost, (_, head, list) => list.replace(/[^,]+/g, `${head}$&`));
  return (flat.match(/[^,]+/g) ?? []).map((text) => text.replace(/::self$/, '').split('::'));
}

/** @param {string} code */
const importsOf = (code) =>
  [...code.matchAll(USE)].flatMap(([, pub, tree]) => pathsOf(tree).map((names) => ({ names, isPublic: Boolean(pub) })));

class Crate {
  /** @type {Map<string, Module>} by path */
  #modules = new Map();

  /** @param {string} folder */
  constructor(folder) {
    for (const name of fs.readdirSync(folder, { recursive: true, encoding: 'utf8' })) {
      if (!name.endsWith('.rs')) continue;
      const file = name.replaceAll(path.sep, '/');
      const text = fs.readFileSync(path.join(folder, file), 'utf8').replace(COMMENT_OR_TEXT, '');
      const [code, tests = ''] = text.split(/^(?:pub )?mod tests \{/m);
      const parts = file.replace(/(\/mod)?\.rs$/, '').split('/');
      this.#modules.set(parts.join('::'), { file, path: parts, code, tests });
    }
  }

  get modules() {
    return [...this.#modules.values()];
  }

  /**
   * @param {Module} module
   * @returns {Use[]}
   */
  usesOf(module) {
    /** @type {(text: string, from: string[], isInTests: boolean) => Use[]} */
    const usesIn = (text, from, isInTests) => {
      const body = text.replace(USE, '');
      const words = new Set(body.match(/\w+/g));
      const imported = importsOf(text).map(({ names, isPublic }) => ({
        names,
        isPassedOn: isPublic && !words.has(names[names.length - 1]),
      }));
      const inline = body.match(PATH) ?? [];
      const written = [...imported, ...inline.map((it) => ({ names: it.split('::'), isPassedOn: false }))];
      return written.flatMap(({ names, isPassedOn }) =>
        this.#filesOf(this.#absolute(names, from)).map((to) => ({
          from: module.file,
          to,
          canLoop: !isInTests && !isPassedOn,
        })),
      );
    };
    return [...usesIn(module.code, module.path, false), ...usesIn(module.tests, [...module.path, 'tests'], true)];
  }

  /**
   * @param {string[]} names
   * @param {string[]} from the module that they are written in
   * @returns {string[]}
   */
  #absolute([first, ...rest], from) {
    if (first === 'crate') return rest;
    if (first === 'super') return this.#absolute(rest, from.slice(0, -1));
    return first === 'self' ? [...from, ...rest] : [...from, first, ...rest];
  }

  /**
   * A path that leads out of the crate gives the module that it is written in.
   * @param {string[]} names from the crate's root
   * @returns {string[]}
   */
  #filesOf(names) {
    if (names[0] === '*') return this.modules.map(({ file }) => file);
    const depth = names.findLastIndex((_, at) => this.#modules.has(names.slice(0, at + 1).join('::'))) + 1;
    const module = this.#modules.get(names.slice(0, depth).join('::'));
    if (!module) return [];
    const [name, ...rest] = names.slice(depth);
    return (name && this.#origin(module, name, rest)) || [module.file];
  }

  /**
   * @param {Module} module
   * @param {string} name
   * @param {string[]} rest what follows the name in its path
   * @param {boolean} [isByGlob] a glob passes on only what is public
   * @returns {string[] | undefined}
   */
  #origin(module, name, rest, isByGlob = false) {
    const definition = new RegExp(`^\\S*(?: \\w+)*? ?\\b(?:struct|enum|trait|type|fn|const|static) ${name}\\b`, 'm');
    if (name === '*' || definition.test(module.code)) return [module.file];
    const imports = importsOf(module.code).flatMap(({ names, isPublic }) => (isPublic || !isByGlob ? [names] : []));
    const named = imports.find((names) => names.at(-1) === name && names[0] !== name);
    if (named) {
      const [first] = named;
      const isOurs = /^(crate|super|self)$/.test(first) || this.#modules.has([...module.path, first].join('::'));
      return isOurs ? this.#filesOf([...this.#absolute(named, module.path), ...rest]) : [];
    }
    return imports
      .filter((names) => names.at(-1) === '*' && names[0] !== 'super')
      .map((names) => this.#modules.get(this.#absolute(names, module.path).slice(0, -1).join('::')))
      .map((child) => child && this.#origin(child, name, rest, true))
      .find(Boolean);
  }
}

module.exports = { Crate };
