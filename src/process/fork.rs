//! Forks the Node process that loaded the addon. All of the `unsafe` that forking needs is here.
//!
//! Only the calling thread exists in the child. The caller, `npm/hooks/forks`, keeps these invariants:
//! - It is the main thread of a Node started with `--single-threaded`, so V8 waits for no thread that is gone.
//! - V8's pool has one thread. Node 20 still wakes it, and waking one of several that are gone can block for ever.
//! - No other thread is at work, so none holds a lock. For libuv's pool, [`EventLoop::has_requests`] tells.
//! - The parent does not turn its event loop while the two share a channel.
//! - The child leaves by [`exit`] before its loop is empty, since Node would then wait for the threads that are gone.

use std::ffi::{CStr, c_int, c_uint, c_void};
use std::io;
use std::ops::Range;

/// The start of `uv_loop_t`, which is public and the same throughout libuv 1.
#[repr(C)]
struct LoopHead {
    data: *mut c_void,
    active_handles: c_uint,
    handle_queue: [*mut c_void; 2],
    active_requests: c_uint,
}

pub struct EventLoop(*mut LoopHead);

type LoopFunction<T> = unsafe extern "C" fn(*mut LoopHead) -> T;

impl EventLoop {
    /// `pointer` is what `napi_get_uv_event_loop` gave this thread.
    pub fn of_node(pointer: *mut c_void) -> Self {
        Self(pointer.cast())
    }

    /// Whether a read, a write, a lookup or a computation is under way. A child would never hear its end.
    pub fn has_requests(&self) -> bool {
        // SAFETY: Node's loop outlives every call from JavaScript, and only this thread writes to it.
        unsafe { (*self.0).active_requests > 0 }
    }

    /// Whether a handle keeps the loop alive. While a timer's callback runs, the timers' own does not.
    pub fn has_handles(&self) -> bool {
        // SAFETY: as above.
        unsafe { (*self.0).active_handles > 0 }
    }

    /// The child's id, or 0 in the child. Whatever the child leaves running becomes a child of this process.
    pub fn fork(&self) -> io::Result<u32> {
        let (renew, update_time) = (libuv::<c_int>(c"uv_loop_fork")?, libuv::<()>(c"uv_update_time")?);
        share_all_memory()?;
        // SAFETY: prctl takes no pointers here, and the module's invariants make the child's state whole.
        let id = unsafe {
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
            libc::fork()
        };
        if id == 0 {
            // SAFETY: the loop is valid, and libuv asks for this call before a child's first use of it.
            if unsafe { renew(self.0) } != 0 {
                std::process::abort();
            }
            // SAFETY: as above.
            unsafe { update_time(self.0) };
        }
        u32::try_from(id).map_err(|_| io::Error::last_os_error())
    }
}

/// Looked up at run time, since only Node has it.
fn libuv<T>(name: &CStr) -> io::Result<LoopFunction<T>> {
    // SAFETY: the name is a C string. Callers name functions of this type, and a null pointer becomes None.
    let found = unsafe {
        std::mem::transmute::<*mut c_void, Option<LoopFunction<T>>>(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()))
    };
    found.ok_or_else(|| io::Error::other(format!("this Node does not export {name:?}")))
}

/// V8 marks its heap as not to be inherited.
fn share_all_memory() -> io::Result<()> {
    let maps = std::fs::read("/proc/self/maps")?;
    let bounds = |line: &str| {
        let mut numbers = line.split(['-', ' ']).map(|hex| usize::from_str_radix(hex, 16).ok());
        Some(numbers.next()??..numbers.next()??)
    };
    let mappings = Vec::from_iter(String::from_utf8_lossy(&maps).lines().filter_map(bounds));
    // SAFETY: this advice changes no memory, and an unmapped range is only an error.
    advise_all(&mappings, |span| unsafe {
        libc::madvise(span.start as *mut c_void, span.len(), libc::MADV_DOFORK) == 0
    });
    Ok(())
}

/// Mappings that touch are advised in one call. That ends at the first to refuse, as those of the kernel and of io_uring do.
fn advise_all(mappings: &[Range<usize>], mut advise: impl FnMut(Range<usize>) -> bool) {
    for touching in mappings.chunk_by(|a, b| a.end == b.start) {
        if !advise(touching[0].start..touching[touching.len() - 1].end) {
            touching.iter().for_each(|mapping| _ = advise(mapping.clone()));
        }
    }
}

/// The wait status of a child that has ended. None if it has not, or is no child.
pub fn wait(id: u32, should_block: bool) -> Option<i32> {
    let mut status = 0;
    loop {
        // SAFETY: `status` outlives the call.
        match unsafe { libc::waitpid(id.cast_signed(), &mut status, if should_block { 0 } else { libc::WNOHANG }) } {
            -1 if io::Error::last_os_error().kind() == io::ErrorKind::Interrupted => {}
            found => return (found > 0).then_some(status),
        }
    }
}

pub fn exit(code: i32) -> ! {
    // SAFETY: `_exit` runs nothing of this process.
    unsafe { libc::_exit(code) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapping_that_refuses_the_advice_keeps_it_from_no_other() {
        let mut advised = std::collections::BTreeSet::new();
        advise_all(&[0..1, 1..2, 2..4, 6..7, 7..8], |span| {
            advised.extend(span.clone().take_while(|&page| page != 1));
            !span.contains(&1)
        });
        assert_eq!(Vec::from_iter(advised), [0, 2, 3, 6, 7]);
    }
}
