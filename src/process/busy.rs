//! How busy the machine is.

use std::time::{Duration, Instant};

/// Many time slices, and a whole period of a container's CPU quota.
const SAMPLE: Duration = Duration::from_millis(120);
/// Two reads of the clock that are further apart had something else run between them.
const GAP: Duration = Duration::from_micros(200);
/// An idle machine has hiccups too.
const IDLE_FACTOR: f64 = 1.25;

/// How many times longer work takes now than on the idle machine. It spins, and sees how much of the time it gets.
pub fn busy_factor() -> f64 {
    let started = Instant::now();
    let (mut last, mut running) = (started, GAP);
    while last - started < SAMPLE {
        let now = Instant::now();
        running += Some(now - last).filter(|&step| step < GAP).unwrap_or_default();
        last = now;
    }
    Some((last - started).div_duration_f64(running)).filter(|&factor| factor > IDLE_FACTOR).unwrap_or(1.0)
}
