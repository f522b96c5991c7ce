//! Posts to the model through Node's `fetch`, so the addon needs no TLS stack and never holds the key.

use std::io::{self, Read, Seek};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::config::Model;
use crate::host::Host;
use crate::process::{self, Group};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);
const POLL: Duration = Duration::from_millis(20);

/// What `npm/lib/ask-model.js` prints.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Reply {
    Body(String),
    Failure(String),
}

/// The body of a successful response, or why there is none.
pub fn post(model: &Model, body: &Value, host: &Host) -> Result<String, String> {
    match exchange(model, body, host) {
        Ok(Reply::Body(body)) => Ok(body),
        Ok(Reply::Failure(reason)) => Err(reason),
        Err(error) => Err(format!("the request could not be made: {error}")),
    }
}

fn exchange(model: &Model, body: &Value, host: &Host) -> io::Result<Reply> {
    let request = tempfile::NamedTempFile::new()?;
    serde_json::to_writer(&request, &json!({ "url": model.url, "body": body }))?;
    let mut output = tempfile::tempfile()?;
    let mut command = process::program(&host.node);
    command.arg(host.scripts.join("lib").join("ask-model.js")).arg(request.path());
    let mut child = Group::spawn(command.stdout(output.try_clone()?).stderr(Stdio::null()))?;
    let (started, timeout) = (Instant::now(), model.timeout_ms.unwrap_or(DEFAULT_TIMEOUT));
    while child.try_wait()?.is_none() {
        if host.cancel.is_requested() {
            return Ok(Reply::Failure("the request was interrupted".into()));
        }
        if started.elapsed() > timeout {
            return Ok(Reply::Failure(format!("no answer came in {} ms", timeout.as_millis())));
        }
        std::thread::sleep(POLL);
    }
    let mut printed = String::new();
    output.rewind()?;
    output.read_to_string(&mut printed)?;
    // A preload in the user's NODE_OPTIONS may have printed first.
    Ok(serde_json::from_str(printed.lines().last().unwrap_or_default())?)
}
