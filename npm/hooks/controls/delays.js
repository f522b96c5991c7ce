// Reads a setting's pace.
'use strict';

/** @import { Delay, Plan } from '../protocol.js' */

/**
 * @param {Plan['setting']['pace']} pace
 * @returns {{ isPrompt: boolean, delays: Delay[] }}
 */
function delaysOf(pace) {
  if (pace?.mode === 'schedule') return { isPrompt: pace.prompt, delays: pace.delays };
  return { isPrompt: pace?.mode === 'prompt' || pace?.mode === 'early', delays: [] };
}

module.exports = { delaysOf };
