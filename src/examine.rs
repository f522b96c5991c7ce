//! One whole diagnosis, as `watch`, `verify`, `ci` and the library make it.

use crate::classify;
use crate::config::Model;
use crate::diagnosis::{Diagnosis, Verdict};
use crate::error::Result;
use crate::history::History;
use crate::host::Host;
use crate::investigate::{Options, investigate};
use crate::progress::{OnProgress, Progress};

#[derive(Clone, Debug)]
pub struct Request {
    pub options: Options,
    pub model: Option<Model>,
}

/// Diagnoses the test that `pattern` names, and records the result.
pub fn examine(pattern: &str, request: &Request, host: &Host, on_progress: OnProgress) -> Result<Diagnosis> {
    Ok(record(investigate(pattern, &request.options, host, on_progress)?, request, host, on_progress))
}

/// Asks the model about what no control explained, and adds the diagnosis to the history.
pub fn record(mut diagnosis: Diagnosis, request: &Request, host: &Host, on_progress: OnProgress) -> Diagnosis {
    if let Some(model) = request.model.as_ref().filter(|_| diagnosis.verdict == Verdict::EnvironmentDependent) {
        on_progress(Progress::Search { activity: format!("asking {}", model.name), total_runs: diagnosis.total_runs });
        diagnosis.suggestion = Some(classify::suggest(&diagnosis, model, host));
    }
    if let Err(error) = History::of(&request.options.selection.cwd).append(&diagnosis) {
        diagnosis.notes.push(format!("This diagnosis is not in the history: {error}."));
    }
    diagnosis
}
