import type { Account, Analysis, Config, Diagnosis, Flake, Progress, SuiteRun, TestResult } from './npm/lib/types.js';

export type * from './npm/lib/types.js';

/** The keys of `.flakeradrc.json`, which they overrule, and these. */
export interface JobOptions extends Config {
  /** The project's folder. The default is the current one. */
  cwd?: string;
  /** An `AbortSignal`. Aborting ends the test's processes. */
  signal?: {
    readonly aborted: boolean;
    readonly reason?: unknown;
    addEventListener(type: 'abort', listener: () => void): void;
    removeEventListener(type: 'abort', listener: () => void): void;
  };
  /** Called for each step. If it throws, the job stops and rejects with that error. */
  onProgress?: (progress: Progress) => void;
}

export interface DiagnoseOptions extends JobOptions {
  /** The test's file, from `cwd` or from the repository's root. */
  file?: string;
  /** Which of the tests with the same name in that file, counted from 0. */
  occurrence?: number;
  /** The failure that you had: its text, or the path of a text file or JUnit report. */
  failure?: string;
}

export interface ScanOptions extends JobOptions {
  /** Test files, or folders of them. The default is those that the test script runs. */
  paths?: readonly string[];
  /** Only what the branch changed: since this base or, with `true`, since the default one. */
  changed?: boolean | string;
  /** Only this part of the files, such as `2/4`. */
  shard?: string;
  /** How long the whole scan may take. The default is ten minutes. */
  budgetMs?: number;
}

/**
 * Provokes and proves flakes, as `flakerad scan --format json` does, and adds them to the history. It prints nothing.
 * It rejects as `diagnose` does, and an `AbortError` has what was found by then as its `account`.
 */
export function scan(options?: ScanOptions): Promise<Account & Required<Pick<Account, 'scanned'>>>;

/**
 * Finds why a test is flaky, as `flakerad watch --format json` does, and adds the result to the history.
 * It prints nothing. Diagnose one test at a time: two runs of a project's tests can break each other.
 *
 * It rejects with
 * - a `TypeError` for a bad argument or an unknown option;
 * - an error named `AbortError` once `signal` aborts, whose `diagnosis` holds the evidence so far, if there is any;
 * - an `Error` that names the cause and the way out when the job cannot be done, as when no test matches.
 *
 * @param pattern The test's full name, a part of it, or a `/regex/` in a string.
 */
export function diagnose(pattern: string, options?: DiagnoseOptions): Promise<Diagnosis>;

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
