//! The tricks that make a trial cheaper. None may change an outcome, so each can be turned off to see whether it does.

use clap::ValueEnum;
use serde::Serialize;

use crate::model::{Error, Result, value_name};

const VARIABLE: &str = "FLAKERAD_WITHOUT";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, ValueEnum)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Shortcut {
    /// A trial is a fork of a process that has loaded: `forking.rs`.
    Fork,
    /// One runner process serves many trials: `isolation.rs`.
    Warm,
    /// The next trial's process starts while this one runs: `isolation.rs`.
    Spares,
    /// `shortcuts/sandbox-cache.js`.
    SandboxCache,
    /// A slower machine is a faster clock, in place of pauses: `controls/speed.js`.
    FastClock,
}

/// All that the environment does not turn off. A variable reaches the replay command and the library too.
pub fn allowed() -> Result<Vec<Shortcut>> {
    let mut all = without(&std::env::var(VARIABLE).unwrap_or_default())?;
    all.retain(|&it| it != Shortcut::FastClock || cfg!(target_os = "linux"));
    Ok(all)
}

fn without(names: &str) -> Result<Vec<Shortcut>> {
    let mut left = Shortcut::value_variants().to_vec();
    for name in names.split([',', ' ']).filter(|name| !name.is_empty()) {
        match Shortcut::from_str(name, true) {
            Ok(shortcut) => left.retain(|&other| other != shortcut),
            Err(_) if name == "all" => left.clear(),
            Err(_) => {
                let known = Vec::from_iter(Shortcut::value_variants().iter().copied().map(value_name)).join(", ");
                return Err(Error::new(format!("{VARIABLE} names \"{name}\". Give it some of {known}, or all.")));
            }
        }
    }
    Ok(left)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shortcuts_are_turned_off_by_name() {
        assert_eq!(without("").unwrap(), Shortcut::value_variants());
        assert_eq!(without("fork warm, spares").unwrap(), [Shortcut::SandboxCache, Shortcut::FastClock]);
        assert_eq!(without("all").unwrap(), []);
        assert!(without("wram").unwrap_err().to_string().contains("some of fork, warm, spares"));
    }
}
