//! Reads a test's JavaScript without running it: its statements, what it checks, and what it already does.
//!
//! It goes by brackets and not by a grammar, so TypeScript, Flow and JSX all read alike.

mod bare;
mod checks;
mod habits;
mod leaks;
mod outline;
#[cfg(test)]
mod tests;

pub use checks::{checks_of, is_assertion, weakening};
pub use habits::{Habits, needs_await};
pub use leaks::{Leak, Undo, leaks_of};
pub use outline::{Code, Span, Test};
