//! How little margin is too little. Every test fails at some margin, so each of these keeps a stable test from being
//! accused. `docs/internals/timing.md` has the measurements behind the slowdowns.

/// A busy machine, on any day.
pub const EVERYDAY_SLOWDOWN: u32 = 4;
/// With no failure to match, a test is too slow only if it fails on a machine this many times slower.
pub const MOST_LATENT_SLOWDOWN: u32 = 10;
/// A limit that ran out is put down to slowness only if it runs out on a machine this many times slower.
pub const MOST_SLOWDOWN_OF_A_WAIT: u32 = 100;
/// The same for any other failure. A pause of a few milliseconds, in the wrong place, may need this much.
pub const MOST_SLOWDOWN: u32 = 300;

/// With no failure to match, work is held for no longer than an everyday hiccup: twice the common 50 ms sleep.
pub const EVERYDAY_HOLD_MS: u32 = 100;
/// And the thread is stalled for this long: it uses up a tolerance of 50 ms, and spares a test that allows 100.
pub const EVERYDAY_STALL_MS: u32 = 75;
/// Or paused for as long as a garbage collection: it uses up a tolerance of 5 or 10 ms, and spares one of 15.
pub const EVERYDAY_PAUSE_MS: u32 = 12;
/// A quarter of the 1 s that Testing Library and Vitest poll for. A test that waits properly outlasts such a hold.
pub const SHORT_HOLD_MS: u32 = 250;
