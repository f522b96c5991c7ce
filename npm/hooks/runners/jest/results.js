// Stands in for the project's `testResultsProcessor`, which would write a report.
'use strict';

module.exports = (/** @type {unknown} */ results) => results;
