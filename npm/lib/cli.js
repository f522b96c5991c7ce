// Hands a command line to the addon, and turns signals into cancellation.
'use strict';

/** @type {NodeJS.Signals[]} */
const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'];

/** @param {'flakerad' | 'flakehunter'} program */
async function main(program) {
  /** @type {NodeJS.Signals | undefined} */
  let received;
  try {
    const job = require('./addon.js').createJob();
    for (const signal of SIGNALS) {
      process.on(signal, () => {
        received = signal;
        job.cancel();
      });
    }
    process.exitCode = await job.runCli([program, ...process.argv.slice(2)]);
  } catch (error) {
    console.error(`${program}: ${/** @type {Error} */ (error).message}`);
    process.exitCode = 2;
  }
  if (received && process.platform === 'win32') {
    // There, killing ourselves would exit with 1, which reports a finding.
    process.exitCode = 128 + require('node:os').constants.signals[received];
  } else if (received) {
    // Dying by the signal tells a calling shell to stop too.
    process.removeAllListeners(received);
    process.kill(process.pid, received);
  }
}

module.exports = { main };
