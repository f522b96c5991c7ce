//! Posts to the model through Node's `fetch`, so the addon needs no TLS stack and never holds the key.

use std::io::{self, Seek};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::model::LanguageModel;
use crate::process::{self, Group, Host, Scratch};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// What `npm/lib/ask-model.js` prints.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    Body(String),
    Failure(String),
}

/// The body of a successful response, or why there is none.
pub fn post(model: &LanguageModel, body: &Value, host: &Host) -> Result<String, String> {
    match exchange(model, body, host) {
        Ok(Reply::Body(body)) => Ok(body),
        Ok(Reply::Failure(reason)) => Err(reason),
        Err(error) => Err(format!("the request could not be made: {error}")),
    }
}

fn exchange(model: &LanguageModel, body: &Value, host: &Host) -> io::Result<Reply> {
    let scratch = Scratch::new()?;
    let request = scratch.path().join("request.json");
    std::fs::write(&request, json!({ "url": model.url, "body": body }).to_string())?;
    let mut output = tempfile::tempfile()?;
    let mut command = process::program(&host.node);
    command.arg(host.scripts.join("lib").join("ask-model.js")).arg(request);
    let mut child = Group::spawn(command.stdout(output.try_clone()?).stderr(Stdio::null()))?;
    let (started, timeout) = (Instant::now(), model.timeout_ms.unwrap_or(DEFAULT_TIMEOUT));
    if child.wait_while(|| !host.cancel.is_requested() && started.elapsed() <= timeout)?.is_none() {
        let late = format!("no answer came in {} ms", timeout.as_millis());
        let reason = if host.cancel.is_requested() { "the request was interrupted".into() } else { late };
        return Ok(Reply::Failure(reason));
    }
    output.rewind()?;
    let printed = io::read_to_string(output)?;
    // A preload in the user's NODE_OPTIONS may have printed first.
    Ok(serde_json::from_str(printed.lines().last().unwrap_or_default())?)
}
