//! Runs every clock of one of Node's threads fast. To the code on that thread, all work is then that many times slower.
//!
//! Node reads the time, and waits for a timer, only through the functions that are replaced here. So this moves `Date`
//! in every realm, `performance.now`, `hrtime`, the timers and the runners' own limits.

use std::cell::Cell;
use std::ffi::{c_int, c_void};
use std::io;
use std::sync::OnceLock;

use libc::{clockid_t, epoll_event, sigset_t, timespec, timeval};

use super::imports::redirect;

const SECOND: i64 = 1_000_000_000;

/// All times are in nanoseconds.
#[derive(Clone, Copy, Debug)]
pub struct FastClock {
    /// On the real monotonic clock, which all processes share.
    pub since: i64,
    /// How far ahead of the real clock it was then.
    pub lead: i64,
    pub factor: u32,
    /// Once it is this far ahead, it runs at the real speed.
    pub most_lead: i64,
    /// The lead that it had when this process started. Only the date has that part, or the process would seem that old.
    pub inherited: i64,
}

thread_local! {
    static CLOCK: Cell<Option<FastClock>> = const { Cell::new(None) };
}

impl FastClock {
    fn lead_at(self, real: i64) -> i64 {
        let gained = (real - self.since).max(0).saturating_mul(i64::from(self.factor) - 1);
        self.lead + gained.min(self.most_lead - self.lead).max(0)
    }

    /// The real time that a wait takes, if it begins at `real`.
    fn real_wait(self, real: i64, wait: i64) -> i64 {
        let saved = wait - wait / i64::from(self.factor);
        wait - saved.min(self.most_lead - self.lead_at(real)).max(0)
    }

    /// For the calling thread, and for a fork of it.
    pub fn start(self) -> io::Result<()> {
        static IS_INSTALLED: OnceLock<Result<(), String>> = OnceLock::new();
        IS_INSTALLED.get_or_init(|| install().map_err(|error| error.to_string())).clone().map_err(io::Error::other)?;
        CLOCK.set(Some(self));
        Ok(())
    }
}

fn install() -> io::Result<()> {
    // SAFETY: each has the signature of its namesake.
    let found = unsafe {
        redirect(&[
            (c"clock_gettime", clock_gettime as *const () as usize),
            (c"gettimeofday", gettimeofday as *const () as usize),
            (c"epoll_wait", epoll_wait as *const () as usize),
            (c"epoll_pwait", epoll_pwait as *const () as usize),
            (c"pthread_cond_timedwait", pthread_cond_timedwait as *const () as usize),
        ])?
    };
    let is_whole = [c"clock_gettime", c"gettimeofday", c"epoll_pwait"].iter().all(|name| found.contains(name));
    if is_whole { Ok(()) } else { Err(io::Error::other("this Node reads the time in some other way")) }
}

pub fn real_now() -> i64 {
    read(libc::CLOCK_MONOTONIC)
}

pub fn real_date() -> i64 {
    read(libc::CLOCK_REALTIME)
}

fn read(clock: clockid_t) -> i64 {
    let mut time = to_timespec(0);
    // SAFETY: `time` outlives the call.
    unsafe { libc::clock_gettime(clock, &mut time) };
    from_timespec(time)
}

fn to_timespec(nanoseconds: i64) -> timespec {
    timespec { tv_sec: nanoseconds / SECOND, tv_nsec: nanoseconds % SECOND }
}

fn from_timespec(time: timespec) -> i64 {
    time.tv_sec.saturating_mul(SECOND).saturating_add(time.tv_nsec)
}

fn fast_date(clock: FastClock) -> i64 {
    real_date() + clock.lead_at(real_now())
}

unsafe extern "C" fn clock_gettime(id: clockid_t, time: *mut timespec) -> c_int {
    let now = match (CLOCK.get(), id) {
        (Some(clock), libc::CLOCK_REALTIME | libc::CLOCK_REALTIME_COARSE) => fast_date(clock),
        (Some(clock), libc::CLOCK_MONOTONIC | libc::CLOCK_MONOTONIC_COARSE) => {
            let real = real_now();
            real + clock.lead_at(real) - clock.inherited
        }
        // SAFETY: the arguments are the caller's.
        _ => return unsafe { libc::clock_gettime(id, time) },
    };
    // SAFETY: the caller gave room for the time.
    unsafe { time.write(to_timespec(now)) };
    0
}

unsafe extern "C" fn gettimeofday(time: *mut timeval, zone: *mut c_void) -> c_int {
    // SAFETY: the arguments are the caller's, who gave room for the time unless it is null.
    unsafe {
        let result = libc::gettimeofday(time, zone.cast());
        if let Some(now) = CLOCK.get().filter(|_| !time.is_null()).map(fast_date) {
            time.write(timeval { tv_sec: now / SECOND, tv_usec: now % SECOND / 1000 });
        }
        result
    }
}

unsafe extern "C" fn epoll_wait(epoll: c_int, events: *mut epoll_event, most: c_int, ms: c_int) -> c_int {
    // SAFETY: the arguments are the caller's.
    unsafe { epoll_pwait(epoll, events, most, ms, std::ptr::null()) }
}

unsafe extern "C" fn epoll_pwait(
    epoll: c_int,
    events: *mut epoll_event,
    most: c_int,
    ms: c_int,
    signals: *const sigset_t,
) -> c_int {
    // SAFETY: the arguments are the caller's, and the two locals outlive the call.
    unsafe {
        let Some(clock) = CLOCK.get().filter(|_| ms > 0) else {
            return libc::epoll_pwait(epoll, events, most, ms, signals);
        };
        // Whole milliseconds would make timers tie. Only newer kernels have an epoll that takes less.
        let wait = to_timespec(clock.real_wait(real_now(), i64::from(ms) * 1_000_000));
        match libc::ppoll(&mut libc::pollfd { fd: epoll, events: libc::POLLIN, revents: 0 }, 1, &wait, signals) {
            1 => libc::epoll_pwait(epoll, events, most, 0, signals),
            none_or_error => none_or_error,
        }
    }
}

/// The deadline is from the fast monotonic clock, and the kernel would wait for the real one to get there.
unsafe extern "C" fn pthread_cond_timedwait(
    condition: *mut libc::pthread_cond_t,
    mutex: *mut libc::pthread_mutex_t,
    deadline: *const timespec,
) -> c_int {
    // SAFETY: the arguments are the caller's, and the new deadline outlives the call.
    unsafe {
        let lead = CLOCK.get().map(|clock| clock.lead_at(real_now()) - clock.inherited);
        let real = lead.map_or(*deadline, |lead| to_timespec((from_timespec(*deadline) - lead).max(0)));
        libc::pthread_cond_timedwait(condition, mutex, &real)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn a_wait_takes_its_time_on_the_fast_clock_which_keeps_within_its_lead(
            factor in 1..1000u32,
            lead in 0..SECOND,
            most_lead in 0..3 * SECOND,
            real in 0..SECOND / 100,
            wait in 0..5 * SECOND,
        ) {
            let clock = FastClock { since: 0, lead, factor, most_lead, inherited: 0 };
            let end = real + clock.real_wait(real, wait);
            let waited = end + clock.lead_at(end) - real - clock.lead_at(real);
            prop_assert!(waited.abs_diff(wait) < factor.into());
            prop_assert!((lead..=most_lead.max(lead)).contains(&clock.lead_at(end)));
        }
    }
}
