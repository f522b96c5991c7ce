import type { Analysis, Flake, SuiteRun, TestResult } from './npm/lib/types.js';

export type * from './npm/lib/types.js';

/**
 * Reads the JUnit XML reports of one run of a suite.
 *
 * @param reports Each report's contents, not its path. Bytes are decoded as the report itself declares.
 * @throws {Error} If a report is empty, cut off, not JUnit XML, or past a limit. It names the report and the cause.
 * @throws {TypeError} If `reports` is not an array of strings and bytes.
 */
export function parseRun(reports: readonly (string | Uint8Array)[]): TestResult[];

/**
 * Finds the flaky and the broken tests in some runs of one suite. `flakehunter --format json` prints the same object.
 *
 * @param runs In any order. Each has a number of its own, which says when it was made.
 * @throws {TypeError} If a run or a result has the wrong shape. It names the place, as `runs[0].results[2].status`.
 */
export function analyse(runs: readonly SuiteRun[]): Analysis;

/**
 * Says what a flake's pattern of failures hints at, and what to try. For a JavaScript test, a last line gives the
 * command that looks for proof. The wording may change between releases: branch on `flake.kind`.
 *
 * @param flake One of an analysis's `flakes` or `broken`.
 * @throws {TypeError} If it is not one.
 */
export function advise(flake: Flake): string;
