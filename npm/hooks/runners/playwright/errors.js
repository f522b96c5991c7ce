// Playwright passes errors between its processes as text.
'use strict';
const { stripVTControlCharacters } = require('node:util');
const { ownFrames } = require('../../stack.js');

/**
 * A test that times out has that error first, with no stack, and then the error of the call that it was in.
 * @param {{ message?: string, stack?: string, value?: string }[]} errors
 */
function errorOf(errors) {
  const error = errors.find(({ stack }) => ownFrames(stack ?? '').length > 0) ?? errors[0];
  const text = stripVTControlCharacters(error?.message ?? error?.value ?? 'It was expected to fail, and passed');
  const [, name = 'Error', message = text] = /^(\w*Error)(?: \[\w+\])?: (.*)/s.exec(text) ?? [];
  const isAssertion = /^(Timed out \d+ms waiting for )?expect\(/.test(message);
  return { name: isAssertion ? 'AssertionError' : name, message, stack: stripVTControlCharacters(error?.stack ?? '') };
}

module.exports = { errorOf };
