//! Runs the replay command as a user would, and reads its result.

use std::io::Seek;
use std::process::Command;

use serde::Deserialize;

use super::command;
use super::supervise::Limits;
use crate::model::{Context, Failure, Result, Thrown};

/// The part of the command's JSON that says how the test failed.
#[derive(Deserialize)]
struct Replayed {
    failure: Option<Failure>,
}

/// How the test failed, if it did.
pub fn run(mut replay: Command, limits: &Limits) -> Result<Option<Thrown>> {
    let attempt = "cannot read the replay command's result";
    let mut printed = tempfile::tempfile().context(attempt)?;
    command::run(&mut replay, Some(printed.try_clone().context(attempt)?), limits)?;
    let text = printed.rewind().and_then(|()| std::io::read_to_string(printed)).context(attempt)?;
    // A preload in the user's NODE_OPTIONS may have printed first.
    let json = text.find("{\n  \"version\"").map_or("", |start| &text[start..]);
    let replayed = serde_json::Deserializer::from_str(json).into_iter::<Replayed>().next();
    Ok(replayed.and_then(|it| it.ok()?.failure).map(Failure::thrown))
}
