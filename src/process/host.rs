//! What the Node process that loaded the addon provides to a job.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Scripts;

/// Dropping the last copy ends the job's test script.
#[derive(Clone, Debug)]
pub struct Host {
    /// The Node executable.
    pub node: PathBuf,
    /// The package's `npm` folder, which holds `hooks` and `lib`.
    pub scripts: PathBuf,
    pub cancel: Cancel,
    test_scripts: Arc<Mutex<Scripts>>,
}

impl Host {
    pub fn new(node: PathBuf, scripts: PathBuf, cancel: Cancel) -> Self {
        crate::model::secrets::learn_own();
        Self { node, scripts, cancel, test_scripts: Arc::default() }
    }

    pub fn test_scripts(&self) -> MutexGuard<'_, Scripts> {
        self.test_scripts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Lets the test script clean up. The next trial runs it again, from its first step.
    pub fn end_test_script(&self) {
        self.test_scripts().running = None;
    }
}

/// Set by Ctrl-C or an `AbortSignal`. Long loops poll it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
