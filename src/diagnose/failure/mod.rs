//! The failure that a diagnosis is about: how it is understood, and how others are matched against it.

mod sought;
#[cfg(test)]
mod tests;
mod text;
mod words;

pub use sought::{Likeness, Sought};
