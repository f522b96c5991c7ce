//! What users keep: their configuration and their history.

pub mod config;
pub mod history;
