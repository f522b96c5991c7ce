//! The user's project: which test they mean, and how its runner is launched.

mod capture;
mod catalogue;
mod changes;
mod compiled;
mod copying;
mod explain;
mod files;
mod git;
mod globs;
mod inventory;
mod launch;
mod lister;
mod literals;
mod locate;
mod manager;
mod owners;
mod package;
mod pattern;
mod refusal;
mod resolve;
mod route;
mod script;
mod search;
mod settings;
mod source;
mod suite;
#[cfg(test)]
mod tests;
mod working_copy;

use crate::model::{Runner, Selection, regex};
use crate::runners::Launch;

pub use capture::{Wait, current, learn_dot_envs};
pub use changes::{BaseCopy, Changes};
pub use compiled::may_need_a_build;
pub use files::{inside, is_named_like_a_test, read_text, root};
pub use git::{default_branch, head_commit, is_at};
pub use inventory::{Inventory, TestFile, inventory};
pub use lister::{Lister, Listing};
pub use locate::{locate, locate_in, tests_that_use};
pub use manager::Manager;
pub use owners::Owners;
pub use package::{Package, has_test_script, programs_of};
pub use pattern::{Pattern, find, project_in, split_attempts};
pub use resolve::{Resolved, named_file, resolve, tests_in};
pub use route::{Route, Routes, TestCommand, detect_runner, test_command, unsupported_in_test_script};
pub use settings::Settings;
pub use source::{first_use, focused_line, is_test_file};
pub use suite::sibling_files;
pub use working_copy::{Packages, WorkingCopy};
