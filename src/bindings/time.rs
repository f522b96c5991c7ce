//! What the hooks' controls of time call, in a runner's process.

use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use napi::bindgen_prelude::AsyncTask;
use napi_derive::napi;

use super::task::Background;
use crate::process::POLL;
#[cfg(target_os = "linux")]
use crate::process::fast_clock::{self, FastClock};

#[cfg(target_os = "linux")]
#[napi(catch_unwind)]
pub fn real_now_ms() -> f64 {
    fast_clock::real_now() as f64 / 1e6
}

#[cfg(target_os = "linux")]
#[napi(catch_unwind)]
pub fn real_date_ms() -> f64 {
    fast_clock::real_date() as f64 / 1e6
}

#[cfg(target_os = "linux")]
#[napi(catch_unwind)]
pub fn start_fast_clock(
    since_ms: f64,
    lead_ms: f64,
    factor: u32,
    most_lead_ms: f64,
    inherited_ms: f64,
) -> napi::Result<()> {
    let [since, lead, most_lead, inherited] =
        [since_ms, lead_ms, most_lead_ms, inherited_ms].map(|ms| (ms * 1e6) as i64);
    Ok(FastClock { since, lead, factor: factor.max(1), most_lead, inherited }.start()?)
}

static RELEASES: AtomicU32 = AtomicU32::new(0);

/// Keeps one thread of libuv's pool from other work.
#[napi(catch_unwind)]
pub fn hold_pool_thread(ms: u32) -> AsyncTask<Background<()>> {
    let (end, releases) = (Instant::now() + Duration::from_millis(ms.into()), RELEASES.load(Ordering::Relaxed));
    Background::start(move || {
        while Instant::now() < end && RELEASES.load(Ordering::Relaxed) == releases {
            std::thread::sleep(POLL);
        }
        Ok(())
    })
}

#[napi(catch_unwind)]
pub fn release_pool_threads() {
    RELEASES.fetch_add(1, Ordering::Relaxed);
}
