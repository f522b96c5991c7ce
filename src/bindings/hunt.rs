//! `parseRun`, `analyse` and `advise`. Values cross as JSON; npm/lib/hunt.js checks their outer shape.

use napi::bindgen_prelude::{Either, Uint8ArraySlice};
use napi::{Error, Result, Status};
use napi_derive::napi;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::hunt::{self, Run};
use crate::junit;

#[napi(catch_unwind)]
pub fn parse_run(reports: Vec<Either<String, Uint8ArraySlice>>) -> Result<String> {
    let reports: Vec<Either<&str, &[u8]>> = reports
        .iter()
        .map(|report| match report {
            Either::A(text) => Either::A(text.as_str()),
            Either::B(bytes) => Either::B(&**bytes),
        })
        .collect();
    let parsed = reports.par_iter().enumerate().map(|(index, report)| {
        let results = match report {
            Either::A(text) => junit::parse(text),
            Either::B(bytes) => junit::parse_bytes(bytes),
        };
        results.map_err(|cause| Error::from_reason(format!("reports[{index}] {cause}")))
    });
    to_json(&in_order(parsed)?.iter().flatten().collect::<Vec<_>>())
}

#[napi(catch_unwind)]
pub fn analyse(runs: Vec<String>) -> Result<String> {
    let parsed = runs.into_par_iter().enumerate().map(|(index, run)| argument(&format!("runs[{index}]"), &run));
    let runs: Vec<Run> = in_order(parsed)?;
    to_json(&hunt::analyse(&runs))
}

#[napi(catch_unwind)]
pub fn advise(flake: String) -> Result<String> {
    Ok(hunt::advise(&argument("flake", &flake)?))
}

/// The error is the first item's, not the fastest thread's.
fn in_order<T: Send>(items: impl ParallelIterator<Item = Result<T>>) -> Result<Vec<T>> {
    items.collect::<Vec<_>>().into_iter().collect()
}

fn argument<T: DeserializeOwned>(name: &str, json: &str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(|error| {
        let path = if error.path().iter().len() == 0 { String::new() } else { format!(".{}", error.path()) };
        let cause = error.inner().to_string();
        // The caller never saw the JSON, so a place in it is no help.
        let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
        Error::new(Status::InvalidArg, format!("{name}{path}: {cause}"))
    })
}

fn to_json(value: &impl Serialize) -> Result<String> {
    serde_json::to_string(value).map_err(|cause| Error::from_reason(cause.to_string()))
}
