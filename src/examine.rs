//! One whole diagnosis, as `watch`, `verify`, `ci` and the library make it.

use crate::config::Model;
use crate::diagnosis::Diagnosis;
use crate::error::Result;
use crate::history::History;
use crate::host::Host;
use crate::investigate::{Options, investigate};
use crate::progress::OnProgress;

#[derive(Clone, Debug)]
pub struct Request {
    pub options: Options,
    pub model: Option<Model>,
}

/// Diagnoses the test that `pattern` names, and records the result.
pub fn examine(pattern: &str, request: &Request, host: &Host, on_progress: OnProgress) -> Result<Diagnosis> {
    let mut diagnosis = investigate(pattern, &request.options, host, on_progress)?;
    if let Err(error) = History::of(&request.options.selection.cwd).append(&diagnosis) {
        diagnosis.notes.push(format!("This diagnosis is not in the history: {error}."));
    }
    Ok(diagnosis)
}
