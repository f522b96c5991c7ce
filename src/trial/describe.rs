//! A command as the debug log shows it.

use std::process::Command;

use crate::model::{secrets, shell};

/// A command for the debug log, as a shell would take it, with the variables that it adds to our own.
pub fn describe(command: &Command) -> String {
    let folder =
        command.get_current_dir().map(|folder| format!("cd {} &&", shell::command([folder.to_string_lossy()])));
    let set = command.get_envs().filter_map(|(name, value)| Some((name.to_string_lossy(), value?.to_string_lossy())));
    // A package manager sets dozens of these.
    let variables =
        set.filter(|(name, _)| !name.starts_with("npm_")).map(|(name, value)| secrets::variable(&name, &value));
    let unset = command.get_envs().filter(|(name, value)| value.is_none() && std::env::var_os(name).is_some());
    let variables = unset.map(|(name, _)| format!("unset {};", name.display())).chain(variables);
    let words = std::iter::once(command.get_program()).chain(command.get_args());
    let words = secrets::mask_words(&Vec::from_iter(words.map(|word| word.to_string_lossy().into_owned())));
    Vec::from_iter(folder.into_iter().chain(variables).chain([shell::command(words)])).join(" ")
}
