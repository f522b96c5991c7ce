//! Names a test runner. All that is known about each is in `runners`.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "kebab-case")]
pub enum Runner {
    Jest,
    Vitest,
    Mocha,
    Jasmine,
    Node,
    Playwright,
}
