// Generated from the Rust types by src/declarations.rs.

/**
 * What `ci` and `scan` say about their tests.
 */
export type Account = { version: number, diagnoses: Array<Diagnosed>, undiagnosed: Array<Undiagnosed>,
/**
 * The tests that failed, and that the quarantine keeps from counting.
 */
quarantined: Array<Quarantined>,
/**
 * A scan's findings that do not count against it.
 */
tolerated: Array<Diagnosed>,
/**
 * In a scan, the tests that failed on a slower machine, those with the least room first.
 */
margins: Array<TestMargin>, notes: Array<string>,
/**
 * Absent from older output, and from a merge.
 */
run?: RunStamp,
/**
 * Only a scan has it.
 */
scanned?: Scanned,
/**
 * Such as `2/4`.
 */
shard?: string, };

/**
 * What some runs of one suite show.
 */
export type Analysis = { version: number,
/**
 * How many runs were analysed.
 */
runs: number,
/**
 * How many different tests passed or failed in them.
 */
tests: number,
/**
 * What both passed and failed, worst first.
 */
flakes: Array<Flake>,
/**
 * What never passed.
 */
broken: Array<Flake>,
/**
 * A test that fails at this rate, from 0 to 1, passes this many runs one time in twenty.
 */
missableRate: number,
/**
 * Runs that left no readable report, and count in no rate.
 */
leftOutRuns: Array<number>, warnings: Array<string>, };

/**
 * What the test's source asserts. `verify` compares it with the changed test.
 */
export type Checks = { inTest: number, inFile: number,
/**
 * The marks and statements that can skip it.
 */
skips: number,
/**
 * How many of its assertions are in a poll or a retry loop.
 */
retried: number,
/**
 * How many of those repeat the work and its sleep too.
 */
rerun: number,
/**
 * The assertion that failed.
 */
source: string | null,
/**
 * Those of the other test that makes this one fail.
 */
culprit: Checks | null, };

export type Condition = { name: ConditionName, runs: number, failed: number,
/**
 * The runs that failed, counted from 1.
 */
failedRuns: Array<number>, };

export type ConditionName = "baseline" | "fixed seed" | "frozen clock" | "isolated order";

/**
 * The keys of `.flakeradrc.json`.
 */
export type Config = { runner?: Runner,
/**
 * Stands in for the package's test script.
 */
command?: TestCommand,
/**
 * Runs per condition, and per half of the proof.
 */
reruns?: number,
/**
 * How long the test may run before it counts as hung.
 */
timeoutMs?: number,
/**
 * How long a diagnosis may take.
 */
maxTimeMs?: number,
/**
 * Fewer runs, at reduced confidence.
 */
fast?: boolean,
/**
 * At most 20 executions of the test, and the date is never shifted.
 */
safeMode?: boolean, scope?: Scope,
/**
 * A shell command that resets outside state.
 */
beforeEachRun?: string,
/**
 * Rerun a test even though it reaches beyond this machine.
 */
allowSideEffects?: boolean,
/**
 * Shift the date even for a test that changes files or services, since their data may be lost.
 */
disposableData?: boolean, scan?: ScanRules, model?: Model, };

export type Delay = { kind: DelayKind, call: string, ms: number, };

/**
 * Open to new values.
 */
export type DelayKind = "late" | "split" | "stall" | "slow-turn" | "pause";

export type Diagnosed = {
/**
 * In the report, in the suite's run or during the diagnosis.
 */
failedByItself: boolean,
/**
 * In a scan, the other tests that have the same cause, or that failed in the same way at the same line.
 */
alike: Array<TestId>,
/**
 * For a failure of the build, unless that could not be told.
 */
triage?: Triage,
/**
 * Only an entry of `tolerated` has it.
 */
toleratedAs?: Toleration,
/**
 * The format's version. Later releases may add keys and enum values without changing it.
 */
version: number, test: Target, runner: Runner,
/**
 * The runner's command, as a shell would take it.
 */
command: string, verdict: Verdict,
/**
 * Null with no cause, like `confidence`, `witness` and `replay`.
 */
kind: Kind | null,
/**
 * The test was never seen to fail by itself: the failure was provoked.
 */
latent: boolean,
/**
 * One minus the chance that luck alone gave the witness pair.
 */
confidence: number | null, mode: Mode,
/**
 * Always all four conditions.
 */
conditions: Array<Condition>,
/**
 * Every uncontrolled run in declared order: the baseline condition's, and those added to it.
 */
baseline: Tally, witness: Witness | null,
/**
 * The failure that was given, as it was understood. Absent from older records, like the next two.
 */
reported?: Reported | null,
/**
 * With no cause, the setting that gave the failure most reliably.
 */
reproduction?: Reproduction | null,
/**
 * With no cause, the searches that the time did not reach.
 */
untried?: Array<Search>,
/**
 * How much room the test has before it fails. Absent from older records, like `spent`.
 */
margin?: Margin | null,
/**
 * For a timeout, where the time goes.
 */
spent?: Spent | null,
/**
 * The failure that the verdict is about. If no run failed, it is the one that was given, with a `count` of 0.
 */
failure: Failure | null,
/**
 * Each distinct way that the test failed with no control, most frequent first.
 */
failures: Array<Failure>,
/**
 * Every execution of the test.
 */
totalRuns: number,
/**
 * For an order dependency, the tests that must run first to change the outcome, or the one that ran beside it.
 */
culprits: Array<TestId>,
/**
 * For a collision, what the two tests share. Absent from older records.
 */
resource?: Resource | null,
/**
 * The calls that decide the outcome.
 */
sites: Array<Site>,
/**
 * For a race, the few events that swap places. Absent from older records.
 */
timeline?: Timeline | null,
/**
 * The evidence, in one sentence.
 */
evidence: string, remediation: string,
/**
 * With no cause: measured facts that may point to it, the likeliest first.
 */
hints: Array<string>,
/**
 * What else the user should know: inputs not tried, files that the tests changed.
 */
notes: Array<string>, observed: Observed,
/**
 * What a language model made of an `environment-dependent` test. Null when none was asked.
 */
suggestion: Suggestion | null,
/**
 * For `not-reproduced`: failure rates above this one are ruled out with 95% confidence.
 */
rulesOut: number | null,
/**
 * Arguments to `flakerad` that make the test fail.
 */
replay: Array<string> | null,
/**
 * A diff for `git apply`, from the repository's root, that cured the test in a copy of the project. Absent from
 * older records, like the next five.
 */
patch?: string | null,
/**
 * The command that applies it on the machine that made the diagnosis.
 */
apply?: Array<string> | null,
/**
 * Arguments to `flakerad` for the next step: `verify` once the test is changed, or a longer `watch`.
 */
next?: Array<string> | null, checks?: Checks | null, waits?: Waits | null,
/**
 * That of the checkout.
 */
commit?: string | null,
/**
 * When the diagnosis began, in ISO 8601.
 */
startedAt: string, durationMs: number, };

/**
 * Why a test is flaky, with the evidence, or an abstention.
 */
export type Diagnosis = {
/**
 * The format's version. Later releases may add keys and enum values without changing it.
 */
version: number, test: Target, runner: Runner,
/**
 * The runner's command, as a shell would take it.
 */
command: string, verdict: Verdict,
/**
 * Null with no cause, like `confidence`, `witness` and `replay`.
 */
kind: Kind | null,
/**
 * The test was never seen to fail by itself: the failure was provoked.
 */
latent: boolean,
/**
 * One minus the chance that luck alone gave the witness pair.
 */
confidence: number | null, mode: Mode,
/**
 * Always all four conditions.
 */
conditions: Array<Condition>,
/**
 * Every uncontrolled run in declared order: the baseline condition's, and those added to it.
 */
baseline: Tally, witness: Witness | null,
/**
 * The failure that was given, as it was understood. Absent from older records, like the next two.
 */
reported?: Reported | null,
/**
 * With no cause, the setting that gave the failure most reliably.
 */
reproduction?: Reproduction | null,
/**
 * With no cause, the searches that the time did not reach.
 */
untried?: Array<Search>,
/**
 * How much room the test has before it fails. Absent from older records, like `spent`.
 */
margin?: Margin | null,
/**
 * For a timeout, where the time goes.
 */
spent?: Spent | null,
/**
 * The failure that the verdict is about. If no run failed, it is the one that was given, with a `count` of 0.
 */
failure: Failure | null,
/**
 * Each distinct way that the test failed with no control, most frequent first.
 */
failures: Array<Failure>,
/**
 * Every execution of the test.
 */
totalRuns: number,
/**
 * For an order dependency, the tests that must run first to change the outcome, or the one that ran beside it.
 */
culprits: Array<TestId>,
/**
 * For a collision, what the two tests share. Absent from older records.
 */
resource?: Resource | null,
/**
 * The calls that decide the outcome.
 */
sites: Array<Site>,
/**
 * For a race, the few events that swap places. Absent from older records.
 */
timeline?: Timeline | null,
/**
 * The evidence, in one sentence.
 */
evidence: string, remediation: string,
/**
 * With no cause: measured facts that may point to it, the likeliest first.
 */
hints: Array<string>,
/**
 * What else the user should know: inputs not tried, files that the tests changed.
 */
notes: Array<string>, observed: Observed,
/**
 * What a language model made of an `environment-dependent` test. Null when none was asked.
 */
suggestion: Suggestion | null,
/**
 * For `not-reproduced`: failure rates above this one are ruled out with 95% confidence.
 */
rulesOut: number | null,
/**
 * Arguments to `flakerad` that make the test fail.
 */
replay: Array<string> | null,
/**
 * A diff for `git apply`, from the repository's root, that cured the test in a copy of the project. Absent from
 * older records, like the next five.
 */
patch?: string | null,
/**
 * The command that applies it on the machine that made the diagnosis.
 */
apply?: Array<string> | null,
/**
 * Arguments to `flakerad` for the next step: `verify` once the test is changed, or a longer `watch`.
 */
next?: Array<string> | null, checks?: Checks | null, waits?: Waits | null,
/**
 * That of the checkout.
 */
commit?: string | null,
/**
 * When the diagnosis began, in ISO 8601.
 */
startedAt: string, durationMs: number, };

export type Failure = { message: string,
/**
 * The error's type, such as `AssertionError`.
 */
error: string,
/**
 * The first frame in the project's code, as `file:line`.
 */
at: string | null,
/**
 * How many runs failed this way.
 */
count: number, };

/**
 * Open to new values.
 */
export type FailureClass = "assertion" | "error" | "poll" | "timeout" | "crash";

/**
 * Failures that differ only in noise, such as ports, ids and durations.
 */
export type FailureCount = {
/**
 * From the earliest of them. Empty if the report gives none.
 */
message: string, count: number,
/**
 * The first frame in the project's own code, as `cart.test.js:12`.
 */
site?: string, };

/**
 * A test that failed at least once.
 */
export type Flake = {
/**
 * For display, such as `checkout › charges the card`. Two tests can share one.
 */
id: string, file?: string,
/**
 * In how many runs it failed, if only before a retry.
 */
failed: number,
/**
 * In how many runs it passed or failed.
 */
total: number,
/**
 * `failed / total`.
 */
rate: number, failedRuns: Array<number>,
/**
 * Those of `failedRuns` in which it then passed on the runner's own retry.
 */
retriedRuns: Array<number>,
/**
 * Each way in which it failed, the most common first.
 */
failures: Array<FailureCount>, kind: FlakeKind,
/**
 * Not a test, but a hook, a file that did not load, or the command itself.
 */
outsideTest?: boolean, slowestFailureMs?: number, meanPassMs?: number,
/**
 * The ids of up to ten others that failed in exactly the same runs, where chance would rarely give that.
 */
failsWith?: Array<string>,
/**
 * For a JavaScript test, the arguments to `flakerad` that look for proof of the cause.
 */
watch?: Array<string>, };

/**
 * What the pattern of failures hints at. Open to new values.
 */
export type FlakeKind = "race" | "shared-state" | "leaked-state" | "unknown";

/**
 * The cause, more exactly than the verdict gives it. Open to new values.
 */
export type Kind = "random" | "clock" | "time-zone" | "race" | "load" | "polluter" | "needs-setup" | "leaked-async" | "collision" | "outlives-test";

/**
 * Two values of one dial, between which the test starts to fail.
 */
export type Margin = { unit: MarginUnit, passesAt: number,
/**
 * Null if nothing made it fail. It is below `passesAt` for a test that needs the slowness or the delay.
 */
failsAt: number | null, };

/**
 * Open to new values.
 */
export type MarginUnit = "slowdown" | "ms";

/**
 * How many runs a diagnosis may spend. `fast` and `safe` reduce its confidence.
 */
export type Mode = "default" | "fast" | "safe";

/**
 * The language model that is asked about an `environment-dependent` test.
 */
export type Model = {
/**
 * The base of an OpenAI-compatible API, such as `http://127.0.0.1:8080/v1`.
 */
url: string, name: string,
/**
 * How long to wait for its answer.
 */
timeoutMs?: number, };

/**
 * What the test was seen to touch.
 */
export type Observed = {
/**
 * Sources of randomness, clocks, timers and async operations, such as `fs.writeFile()`.
 */
calls: Array<string>, reads: Array<string>, writes: Array<string>,
/**
 * Absent from older records, like `misses`.
 */
deletes?: Array<string>,
/**
 * Paths that it tried to read or delete, and that were not there.
 */
misses?: Array<string>,
/**
 * As `host:port` or a socket's path.
 */
connections: Array<string>,
/**
 * Programs that it started.
 */
programs: Array<string>, };

/**
 * Which tests run before the target.
 */
export type Order = { "mode": "alone" } | { "mode": "declared" } | { "mode": "after", tests: Array<TestId>, } | { "mode": "beside", test: TestId, resource: Resource,
/**
 * The target waits before this touch of the resource, counted from 1, while the other test starts.
 */
step: number,
/**
 * The other test then waits before this touch, until the target is over. With 0, it runs to its end.
 */
otherStep: number, };

/**
 * How soon timers and async operations happen.
 */
export type Pace = { "mode": "prompt" } | { "mode": "early" } | { "mode": "schedule", prompt: boolean, delays: Array<Delay>, } | { "mode": "late-neighbours", ms: number, } | { "mode": "slowdown", factor: number, } | { "mode": "late", call: string, ms: number, } | { "mode": "stall", call: string, ms: number, };

/**
 * One step of a running diagnosis. `type` is open to new values.
 */
export type Progress = { "type": "resolved", test: Target, command: string, } | { "type": "estimate", runMs: number, totalMs: number, } | { "type": "condition", name: ConditionName, runs: number, failed: number, planned: number, } | { "type": "search", activity: string, totalRuns: number, } | { "type": "note", text: string, } | { "type": "sifted", files: number, allFiles: number, tests: number, } | { "type": "finding", diagnosis: Diagnosis, };

export type Quarantined = { reason: string | null,
/**
 * Its last day.
 */
until: string | null,
/**
 * Its titles, outermost first, joined by ` › `. Empty for the code that runs when `file` loads.
 */
name: string,
/**
 * With forward slashes, from the repository's root or, outside one, from the current folder.
 */
file: string,
/**
 * How many earlier tests in the file have the same name.
 */
occurrence: number, };

/**
 * How clock reads that come close together relate.
 */
export type Reads = { "mode": "same-ms", calls: Array<string>, } | { "mode": "next-ms" } | { "mode": "same-file-times" } | { "mode": "later-file-times" };

/**
 * The failure that the user had.
 */
export type Reported = { message: string,
/**
 * The error's type, if the text names one.
 */
error: string | null,
/**
 * As `file:line`, if the text has a place.
 */
at: string | null, class: FailureClass, };

/**
 * A setting that gave the failure, with no proof of why.
 */
export type Reproduction = { runs: number, failed: number, setting: Setting,
/**
 * Arguments to `flakerad` that run the test under that setting.
 */
replay: Array<string>, };

/**
 * Something outside a test's process that another test can reach too.
 */
export type Resource = { type: ResourceKind,
/**
 * A port's number, a path, or a service's address or file. A path in the repository is from its root.
 */
name: string, };

/**
 * Open to new values.
 */
export type ResourceKind = "port" | "socket" | "file" | "folder" | "service";

/**
 * When and on what a job ran.
 */
export type RunStamp = { startedAt: string, commit: string | null,
/**
 * The CI service's id for the build, which all of its jobs share.
 */
build: string | null, };

export type Runner = "jest" | "vitest" | "mocha" | "jasmine" | "node" | "playwright";

/**
 * What counts against a scan.
 */
export type ScanRules = {
/**
 * The kinds of flake that do. The default is all of them.
 */
blocks?: Array<Kind>,
/**
 * A test must pass on a machine this many times slower. The default is 10, and 1 asks for nothing.
 */
minMargin?: number, };

export type Scanned = { files: number, tests: number,
/**
 * Each gave an outcome for many tests. The diagnoses count their own runs.
 */
trials: number, };

/**
 * Which tests count as the target's neighbours.
 */
export type Scope = "file" | "suite";

/**
 * One way to make a test fail, or pass. Open to new values.
 */
export type Search = "conditions" | "delays" | "fast-machine" | "slow-machine" | "seeds-and-instants" | "earlier-dates" | "clock-ties" | "file-times" | "time-zones" | "previous-test" | "usual-order" | "other-orders" | "shared-worker" | "collisions" | "leftovers" | "baselines";

/**
 * The inputs that a run is held to. A missing one is left as it is.
 */
export type Setting = {
/**
 * Seeds `Math.random`, `node:crypto` and Web Crypto.
 */
seed?: number,
/**
 * The instant of the project's first clock read, in ISO 8601.
 */
clock?: string, reads?: Reads,
/**
 * An IANA time zone.
 */
zone?: string, pace?: Pace,
/**
 * For how many milliseconds the work that the test leaves pending goes on after the teardown. Its errors then count.
 */
linger?: number,
/**
 * The runner's limits for tests and hooks are this many times as long.
 */
timeoutFactor?: number, order: Order, };

/**
 * A call in the project's code.
 */
export type Site = { file: string, line: number,
/**
 * What is called there, such as `Math.random()`.
 */
what: string,
/**
 * The source around that line, as it was when diagnosed.
 */
frame: Array<SourceLine>, };

export type SourceLine = { line: number, text: string, };

export type Spent = { limitMs: number,
/**
 * By the test and its hooks, in one cold run on this machine. A test that is stuck uses its whole limit.
 */
usedMs: number,
/**
 * The longest first.
 */
parts: Array<SpentPart>, };

export type SpentPart = {
/**
 * The code on that line.
 */
what: string,
/**
 * As `file:line`.
 */
at: string | null, ms: number, };

/**
 * Open to new values.
 */
export type SuggestedCause = "network" | "file-system" | "resources" | "leftover-state" | "platform";

/**
 * A language model's guess. It is unproven, and changes nothing else in the diagnosis.
 */
export type Suggestion = { model: string,
/**
 * Null for an abstention.
 */
cause: SuggestedCause | null,
/**
 * Why there is no cause.
 */
reason: string | null, };

/**
 * One run of a whole suite.
 */
export type SuiteRun = {
/**
 * Names the run, and puts it in order.
 */
run: number, results: Array<TestResult>,
/**
 * The test command's, if known. It shows failures that are in no report.
 */
exitCode?: number, };

/**
 * Runs that gave a pass or a fail.
 */
export type Tally = { runs: number, failed: number,
/**
 * The runs that failed, counted from 1.
 */
failedRuns: Array<number>, };

/**
 * The test that was diagnosed.
 */
export type Target = {
/**
 * Where it is declared, when that is known.
 */
line: number | null,
/**
 * Its titles, outermost first, joined by ` › `. Empty for the code that runs when `file` loads.
 */
name: string,
/**
 * With forward slashes, from the repository's root or, outside one, from the current folder.
 */
file: string,
/**
 * How many earlier tests in the file have the same name.
 */
occurrence: number, };

/**
 * A shell line, or a program and its arguments.
 */
export type TestCommand = string | Array<string>;

/**
 * A test, told apart from every other in its repository.
 */
export type TestId = {
/**
 * Its titles, outermost first, joined by ` › `. Empty for the code that runs when `file` loads.
 */
name: string,
/**
 * With forward slashes, from the repository's root or, outside one, from the current folder.
 */
file: string,
/**
 * How many earlier tests in the file have the same name.
 */
occurrence: number, };

/**
 * One test's margin in a scan, as on an idle machine.
 */
export type TestMargin = { margin: Margin, usedMs: number,
/**
 * Null if the runner sets none.
 */
limitMs: number | null,
/**
 * It was the runner's limit that ran out, rather than a check or a wait of the test's own.
 */
timedOut: boolean,
/**
 * Its titles, outermost first, joined by ` › `. Empty for the code that runs when `file` loads.
 */
name: string,
/**
 * With forward slashes, from the repository's root or, outside one, from the current folder.
 */
file: string,
/**
 * How many earlier tests in the file have the same name.
 */
occurrence: number, };

/**
 * One test's result in one run. Only `id` and `status` are needed to analyse it.
 */
export type TestResult = {
/**
 * For display, such as `checkout › charges the card`.
 */
id: string, status: TestStatus,
/**
 * Matches the test across runs; `file` and `id` do when it is absent. Opaque, and may change between releases.
 */
key?: string,
/**
 * As the report gives it: absolute, or from the runner's own root.
 */
file?: string,
/**
 * Why it failed or, if `passedOnRetry`, why its first attempt did.
 */
message?: string,
/**
 * That failure's full text, with its stack.
 */
details?: string,
/**
 * The first frame of that stack in the project's own code, as `cart.test.js:12`.
 */
site?: string, durationMs?: number,
/**
 * It failed, and then passed when the runner retried it.
 */
passedOnRetry?: boolean,
/**
 * Not a test, but a hook or a file that failed. Runners list these only when they fail.
 */
outsideTest?: boolean,
/**
 * It failed only because one of its subtests did.
 */
failedBySubtest?: boolean, };

export type TestStatus = "passed" | "failed" | "skipped";

/**
 * What happens in each half of a race's witness, in order.
 */
export type Timeline = { failing: Array<TimelineEvent>, passing: Array<TimelineEvent>, };

export type TimelineEvent = {
/**
 * Such as `setTimeout() fires`.
 */
what: string,
/**
 * Where the project made that call, as `file:line`.
 */
at: string | null, };

/**
 * Why a finding does not count. Open to new values.
 */
export type Toleration = "on-base" | "too-rare" | "allowed-kind";

/**
 * What a build's failure is. Open to new values.
 */
export type Triage = "break" | "flake";

export type Undiagnosed = { name: string, file: string | null, failedByItself: boolean, reason: string,
/**
 * For a failure of the build whose test was found.
 */
test?: TestId, triage?: Triage, };

/**
 * The first three name a cause; the rest abstain. Open to new values.
 */
export type Verdict = "non-deterministic-input" | "timing" | "order-dependency" | "environment-dependent" | "broken" | "not-reproduced" | "inconclusive";

/**
 * The lengths of the timers in the runs that passed, shortest first. `verify` looks for one that has grown.
 */
export type Waits = {
/**
 * The project's own timers that fired.
 */
sleepsMs: Array<number>,
/**
 * The timers that never fired, and the runner's limit.
 */
limitsMs: Array<number>, };

/**
 * Two settings that differ in one input: one makes the test fail, the other makes it pass.
 */
export type Witness = { failing: WitnessHalf, passing: WitnessHalf, };

export type WitnessHalf = { runs: number, failed: number, setting: Setting,
/**
 * What sets this half apart, such as `with seed 7`.
 */
description: string, };
