//! Says when and on what a job runs, so that the output of many can be put together.

use std::path::Path;

use crate::model::RunStamp;
use crate::project;

/// Those of GitHub Actions, where a second attempt is a build of its own, and of GitLab.
const BUILD_IDS: [&str; 3] = ["GITHUB_RUN_ID", "GITHUB_RUN_ATTEMPT", "CI_PIPELINE_ID"];

pub fn now(cwd: &Path) -> RunStamp {
    let ids = Vec::from_iter(BUILD_IDS.iter().filter_map(|name| std::env::var(name).ok().filter(|it| !it.is_empty())));
    let build = (!ids.is_empty()).then(|| ids.join("-"));
    RunStamp { started_at: super::watch::now(), commit: project::head_commit(project::root(cwd)), build }
}
