//! What the Node process that loaded the addon provides to a job.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Debug)]
pub struct Host {
    /// The Node executable.
    pub node: PathBuf,
    /// The package's `npm` folder, which holds `hooks` and `lib`.
    pub scripts: PathBuf,
    pub cancel: Cancel,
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
