// Finds where a frame is in the source that the user wrote.
'use strict';
const { readFileSync } = require('node:fs');
const { SourceMap } = require('node:module');
const { fileURLToPath, pathToFileURL } = require('node:url');
const { ownFrames } = require('./stack.js');

let formatters = [Error];

/**
 * With an old source-map-support, Jest's own realm loses its maps after the first sandbox.
 * @param {typeof globalThis} realm the tests'
 */
function useMapsOf(realm) {
  formatters = [...new Set([Error, realm.Error])];
}

/**
 * @param {NodeJS.CallSite} frame
 * @param {string} file the frame's
 * @returns {{ file: string, line: number }}
 */
function sourcePosition(frame, file) {
  const compiled = { file, line: frame.getLineNumber() ?? 1 };
  try {
    // A runner that compiles in memory has put its source maps here.
    const printed = formatters.flatMap((it) => ownFrames(String(it.prepareStackTrace?.(new Error(), [frame]))));
    return (
      printed.find((it) => it.file !== file || it.line !== compiled.line) ?? fromMapOnDisk(frame, file) ?? compiled
    );
  } catch {
    return compiled;
  }
}

/**
 * @param {NodeJS.CallSite} frame
 * @param {string} file
 */
function fromMapOnDisk(frame, file) {
  const link = /^\/\/# sourceMappingURL=(.+?)\s*$/m.exec(readFileSync(file, 'utf8'))?.[1];
  if (!link) return undefined;
  const inline = /^data:.*?;base64,(.*)/.exec(link)?.[1];
  const base = inline ? pathToFileURL(file) : new URL(link, pathToFileURL(file));
  const map = new SourceMap(JSON.parse(inline ? Buffer.from(inline, 'base64').toString() : readFileSync(base, 'utf8')));
  const entry = map.findEntry((frame.getLineNumber() ?? 1) - 1, (frame.getColumnNumber() ?? 1) - 1);
  if (!('originalSource' in entry)) return undefined;
  return { file: fileURLToPath(new URL(entry.originalSource, base)), line: entry.originalLine + 1 };
}

module.exports = { sourcePosition, useMapsOf };
