// Holds `Temporal.Now`, where Node has it. It reads the machine's clock without going through Date.
'use strict';

/** @type {Record<string, (zoned: any) => unknown>} */
const VIEWS = {
  instant: (zoned) => zoned.toInstant(),
  zonedDateTimeISO: (zoned) => zoned,
  plainDateTimeISO: (zoned) => zoned.toPlainDateTime(),
  plainDateISO: (zoned) => zoned.toPlainDate(),
  plainTimeISO: (zoned) => zoned.toPlainTime(),
};

/**
 * @param {any} realm
 * @param {import('../patches.js').Patches} patches
 * @param {(what: string) => number | undefined} read the held time, if there is one
 */
function installTemporal({ Temporal }, patches, read) {
  for (const [key, view] of Object.entries(VIEWS)) {
    patches.wrap(Temporal?.Now, key, (proceed, [zone]) => {
      // It checks the zone.
      const real = proceed();
      const time = read(`Temporal.Now.${key}`);
      if (time === undefined) return real;
      const zoneId = (key !== 'instant' && zone) || Temporal.Now.timeZoneId();
      return view(Temporal.Instant.fromEpochMilliseconds(time).toZonedDateTimeISO(zoneId));
    });
  }
}

module.exports = { installTemporal };
