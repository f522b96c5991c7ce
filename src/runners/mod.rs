//! All that is known about each runner: a [`Profile`] each. Other floors ask a profile, and never which runner it is.

pub mod flags;
mod jasmine;
mod jest;
mod launch;
mod mocha;
mod node;
mod playwright;
mod profile;
pub mod reports;
pub mod unsupported;
mod vitest;
mod workers;

use std::fmt;

use clap::ValueEnum;

use crate::model::{Runner, is_listed};

use flags::Table;
pub use launch::{LAUNCH_VARIABLE, Launch, Origin};
pub use profile::{Candidate, Idioms, Isolation, Npm, Profile, Start};
use workers::Workers;

/// Where a project shows signs of several, the first is taken: projects move from Mocha to Jest to Vitest.
pub const PROFILES: &[&Profile] =
    &[&vitest::PROFILE, &jest::PROFILE, &mocha::PROFILE, &jasmine::PROFILE, &playwright::PROFILE, &node::PROFILE];

/// The one that `node --test` starts.
pub const BUILT_IN: Runner = Runner::Node;

impl Runner {
    pub fn profile(self) -> &'static Profile {
        PROFILES.iter().find(|profile| profile.runner == self).expect("every runner has a profile")
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.profile().name)
    }
}

/// Whether a runner reads a file of this name before any test, unasked.
pub fn is_configuration(name: &str) -> bool {
    let is_its =
        |it: &&Profile| is_listed(it.workers.configs, name) || it.npm.iter().any(|npm| name.starts_with(npm.config));
    PROFILES.iter().any(is_its) || is_listed("vitest.workspace.* mocha.opts jasmine.mjs jasmine.js setupTests.*", name)
}

/// Such as `Jest, Mocha or node:test`.
pub fn names(conjunction: &str) -> String {
    let mut names: Vec<_> = Runner::value_variants().iter().map(Runner::to_string).collect();
    let last = names.pop().unwrap_or_default();
    format!("{} {conjunction} {last}", names.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_runner_has_a_profile_and_a_hook() {
        let hooks = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("npm/hooks");
        assert!(Runner::value_variants().iter().all(|runner| hooks.join(runner.profile().hook).is_file()));
    }
}
