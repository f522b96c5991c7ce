// Holds the time zone.
'use strict';

/**
 * @param {string | undefined} zone
 * @returns {() => void} the undo
 */
function setZone(zone) {
  if (zone === undefined) return () => {};
  const before = process.env.TZ;
  process.env.TZ = zone;
  return () => {
    if (before === undefined) delete process.env.TZ;
    else process.env.TZ = before;
  };
}

/** @type {import('../trial.js').Install} */
function install(realm, { setting: { zone } }, { patches }) {
  patches.onUndo(setZone(zone));
  // Jest gives tests a copy of the environment.
  if (zone && realm.process) realm.process.env.TZ = zone;
  return { trace: () => ({ zone: process.env.TZ ?? null }) };
}

module.exports = { install, setZone };
