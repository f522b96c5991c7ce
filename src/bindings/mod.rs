//! The only place that knows napi: conversions, nothing else.

// napi registers no functions in a test build, where they would count as dead code.
#[cfg(not(test))]
mod diagnose;
#[cfg(all(target_os = "linux", not(test)))]
mod fork;
#[cfg(not(test))]
mod hunt;
#[cfg(not(test))]
mod scan;
mod task;
#[cfg(not(test))]
mod time;

use napi::bindgen_prelude::AsyncTask;
use napi_derive::napi;

use crate::cli;
use crate::process::{Cancel, Host};
use task::Background;

/// One cancellable piece of work.
#[napi]
pub struct Job {
    node: String,
    scripts: String,
    cancel: Cancel,
}

impl Job {
    /// For the work to own, so that what it holds ends with it.
    fn host(&self) -> Host {
        Host::new(self.node.clone().into(), self.scripts.clone().into(), self.cancel.clone())
    }
}

#[napi]
impl Job {
    #[napi(constructor, catch_unwind)]
    pub fn new(node: String, scripts: String) -> Self {
        Self { node, scripts, cancel: Cancel::default() }
    }

    #[napi(catch_unwind)]
    pub fn cancel(&self) {
        self.cancel.request();
    }

    /// Resolves to the exit code.
    #[napi(catch_unwind)]
    pub fn run_cli(&self, argv: Vec<String>) -> AsyncTask<Background<u32>> {
        let host = self.host();
        Background::start(move || Ok(cli::run(&argv, &host) as u32))
    }
}
