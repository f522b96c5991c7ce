// Generated from the Rust types by src/declarations.rs.

export type Act = "read" | "list" | "write" | "add" | "delete";

/**
 * What a worker's hook is started with.
 */
export type Brief = {
/**
 * What test files are named from.
 */
root: string,
/**
 * The script of the runner, unless it is built into Node.
 */
entry: string | null,
/**
 * Which of the runner's projects runs a file that is in several. If it has no such name, the first.
 */
project: string | null,
/**
 * The script that started the hook.
 */
preload: string,
/**
 * The file that holds the current plan.
 */
plan: string,
/**
 * The file that says that the plan is ready. For a template, its process id follows. Whoever answers removes it.
 */
signal: string,
/**
 * The file to append records to, as JSON lines.
 */
records: string,
/**
 * The file that says that the plan is given up.
 */
abandon: string,
/**
 * The file to add a byte to on starting a child. Its path is the mark in the child's environment.
 */
mark: string,
/**
 * A folder for what all the workers of a job share.
 */
commons: string, allowRemote: boolean,
/**
 * It may use another worker's stage, but not set one of its own.
 */
isGuest: boolean,
/**
 * The project's own runs have several test files going at once.
 */
isParallel: boolean,
/**
 * The first preload of a process that may be forked, if this worker may.
 */
forkPreload: string | null, shortcuts: Array<Shortcut>, };

/**
 * One call: the id of its site, a dot, and which of that site's calls it is. Replay commands hold these.
 */
export type CallId = string;

export type CallSite = { id: string, source: Source,
/**
 * Such as `Math.random`.
 */
what: string,
/**
 * In the project's own code. Only a probe or a failed run has it.
 */
position: Position | null,
/**
 * The package that made the call for the project.
 */
library: string | null, };

export type ClockRead = { call: CallId,
/**
 * Real time since the read before it.
 */
gapMs: number | null, };

export type Delay = { kind: DelayKind, call: string, ms: number, };

/**
 * Open to new values.
 */
export type DelayKind = "late" | "split" | "stall" | "slow-turn" | "pause";

export type Event = { "type": "loaded" } | { "type": "loading", file: string, } | { "type": "listed", tests: Array<ListedTest>, } | { "type": "unloadable", file: string, error: Thrown, } | { "type": "unsupported",
/**
 * What is said of the file, after its name.
 */
reason: string, } | { "type": "pauses", afterMs: number | null, } | { "type": "begin", test: TestId, timeoutMs: number | null, } | { "type": "result", test: TestId, skipped: boolean, error: Thrown | null, durationMs: number, trace: Trace, } | { "type": "site", site: CallSite, } | { "type": "neighbour-source", source: Source, } | { "type": "traced", test: TestId, trace: Trace, } | { "type": "unhandled", test: TestId, error: Thrown, } | { "type": "outlived", test: TestId, site: CallSite, error: Thrown, } | { "type": "touch", touch: Touch,
/**
 * Rather than in a hook of a whole suite, or as a file loads.
 */
isInTest: boolean, } | { "type": "lookup", address: string, } | { "type": "remote", address: string, } | { "type": "harm", act: string, } | { "type": "void", test: TestId, reason: string, } | { "type": "shares-process" } | { "type": "projects", names: Array<string>, } | { "type": "global-setup" } | { "type": "forked", process: number, } | { "type": "held", process: number | null, before: string, } | { "type": "unforkable", reason: string, } | { "type": "ended", process: number, status: number, } | { "type": "failure",
/**
 * The test's titles or, for a file that failed, the file's name.
 */
name: string,
/**
 * As the runner gives it.
 */
file: string | null, message: string | null, stack: string | null,
/**
 * It is a file or a hook that failed.
 */
isOutsideTest: boolean, hasPassedOnRetry: boolean, } | { "type": "part", name: string, isOver: boolean, } | { "type": "stray",
/**
 * The test file that was running.
 */
file: string | null, text: string, } | { "type": "done", reusable: boolean, };

/**
 * As `process::fast_clock` has it, in milliseconds.
 */
export type FastClock = { sinceMs: number, leadMs: number, factor: number, mostLeadMs: number, inheritedMs: number, };

/**
 * A timer or operation of an earlier test that came due while the target ran, or that was held back.
 */
export type Leak = { test: TestId, site: CallSite, };

/**
 * A test as its runner collected it.
 */
export type ListedTest = {
/**
 * Where it is declared, when that is known.
 */
line: number | null,
/**
 * The runner would not run it: it is marked skip or todo, or another test is marked only.
 */
skipped: boolean,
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
 * One side's part in running two tests at once.
 */
export type Meeting = {
/**
 * Holds the signal files.
 */
folder: string, resource: Resource, isCompanion: boolean,
/**
 * The touch of the resource before which it waits.
 */
step: number,
/**
 * It waits for this long, and for nobody.
 */
pauseMs: number | null, variables: Array<[string, string]>, };

/**
 * An event that came before the project listened for it, and never again.
 */
export type MissedEvent = { name: string,
/**
 * Of the call that listens.
 */
position: Position, };

export type Moment = { call: CallId,
/**
 * A timer fired, or an operation's result came. Otherwise the call was made.
 */
isEnd: boolean,
/**
 * On a clock that every realm shares.
 */
atMs: number,
/**
 * Where the call's site is in a helper such as `sleep`, the line that called the helper.
 */
caller: Position | null, };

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
export type Pace = { "mode": "prompt" } | { "mode": "early" } | { "mode": "schedule", prompt: boolean, delays: Array<Delay>, } | { "mode": "late-neighbours", ms: number, } | { "mode": "slowdown", factor: number, };

export type Plan = { task: Task,
/**
 * From the root. Only a runner whose files share a process gets more than one.
 */
files: Array<string>,
/**
 * Also load every file that the runner would.
 */
wholeSuite: boolean, target: TestId | null, setting: Setting, variation: Variation | null,
/**
 * The setting shifts the date, and older data must be kept from it.
 */
shift: Shift | null,
/**
 * Watch every source, held or not.
 */
probe: boolean,
/**
 * List the tests, though it is a run.
 */
lists: boolean,
/**
 * The worker leaves it to a fork.
 */
fork: boolean,
/**
 * Whoever carries it out becomes a template, and leaves the run itself to a fork.
 */
template: Template | null, meeting: Meeting | null,
/**
 * For a round of a sift, the schedules of those tests that have one. Each test is then traced, and gets a result.
 */
round: Array<[TestId, Array<Delay>]> | null, };

export type Position = { file: string, line: number, };

/**
 * How clock reads that come close together relate.
 */
export type Reads = { "mode": "same-ms", calls: Array<string>, } | { "mode": "next-ms" } | { "mode": "same-file-times" } | { "mode": "later-file-times" };

/**
 * Where JavaScript runs: a thread of a process.
 */
export type Realm = { process: number, thread: number, };

/**
 * What the hooks in a thread or a child process of the test are started with, by the hooks that saw it start.
 */
export type RealmBrief = {
/**
 * Such as `thread1/`. It begins the ids of the realm's calls.
 */
name: string, brief: Brief, plan: Plan,
/**
 * A file that holds the offset of the held clock, once any realm has read it.
 */
anchor: string, fastClock: FastClock | null, };

/**
 * One line that a hook wrote.
 */
export type Record = { realm: Realm, event: Event, };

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
 * What every Node process of the script is started with.
 */
export type ScriptBrief = { folder: string, preload: string,
/**
 * A folder for the `PATH`.
 */
shims: string,
/**
 * The packages whose programs run tests.
 */
runners: Array<string>, outOfReach: Array<string>, substitutes: Array<Substitute>, };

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

export type ShellLine = { folder: string, line: string, };

export type Shift = {
/**
 * On the real clock. A file that was made later is the run's own.
 */
beganAtMs: number,
/**
 * Otherwise it only changes the time zone.
 */
movesClock: boolean, };

export type Shortcut = "fork" | "warm" | "spares" | "sandbox-cache" | "fast-clock";

export type Source = "random" | "clock" | "stopwatch" | "timer" | "operation" | "immediate" | "frame" | "file-time" | "request" | "action";

/**
 * A process that was about to run tests, with all that the script gave it.
 */
export type Started = { node: string, nodeArgs: Array<string>,
/**
 * The runner's. None for `node --test`, and for a test file that is run as a program.
 */
package: StartedPackage | null, script: string | null, args: Array<string>,
/**
 * The script and arguments of a program that has the runner in its own process.
 */
wrapper: Array<string>,
/**
 * What would run the tests where we cannot follow.
 */
outOfReach: string | null, cwd: string, env: { [name: string]: string }, };

export type StartedPackage = { name: string, folder: string, version: string | null, };

/**
 * A command of the script that is not to run as written.
 */
export type Substitute = { program: string,
/**
 * It has all of these among its arguments.
 */
words: Array<string>,
/**
 * With none, it only succeeds.
 */
instead: ShellLine | null, };

/**
 * What every Node process is started with when a suite runs by its own command.
 */
export type SuiteBrief = {
/**
 * Every runner's, since the command may start any.
 */
hooks: Array<string>, records: string, };

export type Task = "run" | "list" | "discover" | "stop";

export type Template = {
/**
 * The paths that a run changes, and that each must therefore read for itself.
 */
changed: Array<string>, };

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

export type Thrown = { name: string, message: string,
/**
 * The first frame in the project's own code.
 */
position: Position | null, };

export type TimedLine = {
/**
 * None for time that no line of the project's accounts for.
 */
position: Position | null, ms: number, };

export type Timer = { call: CallId, ms: number, fired: boolean, };

/**
 * One use of a resource. The hooks call any path a file.
 */
export type Touch = { resource: Resource, act: Act, site: CallSite,
/**
 * Those of a request to a service, such as a table's name.
 */
words: Array<string>, };

/**
 * Covers the target, its hooks and the loading of its file.
 */
export type Trace = { sites: Array<CallSite>, clockReads: Array<ClockRead>, timers: Array<Timer>,
/**
 * When calls were made and when they ended, in the order that it happened.
 */
moments: Array<Moment>,
/**
 * Tests that ended with a timer or an operation pending.
 */
unsettled: Array<TestId>, leaks: Array<Leak>,
/**
 * The target's own timers and operations that were pending as it ended.
 */
leftovers: Array<CallId>,
/**
 * Where the time went, in a run that was timed. The longest comes first.
 */
parts: Array<TimedLine>,
/**
 * In such a run, the `await` that had not ended when the test did.
 */
waitingAt: Position | null, missedEvent: MissedEvent | null,
/**
 * For how long the pages had had nothing to do as the test ended.
 */
idleMs: number | null,
/**
 * The `TZ` variable, or the zone that the project gives its pages.
 */
zone: string | null, reads: Array<string>, writes: Array<string>, deletes: Array<string>, misses: Array<string>, connections: Array<string>, programs: Array<string>, };

/**
 * A change to a setting that only serves to find the call to blame. No witness has one.
 */
export type Variation = { "type": "split", sites: Array<string>, other: Setting, } | { "type": "without-leaks" } | { "type": "in-series" } | { "type": "paused" } | { "type": "timed" };
