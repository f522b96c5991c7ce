//! What `npm/hooks/forks` calls, in a runner's process.

use napi::Env;
use napi_derive::napi;

use crate::process::fork::{self, EventLoop};

fn event_loop(env: &Env) -> napi::Result<EventLoop> {
    Ok(EventLoop::of_node(env.get_uv_event_loop()?.cast()))
}

#[napi(catch_unwind)]
pub fn has_requests(env: Env) -> napi::Result<bool> {
    Ok(event_loop(&env)?.has_requests())
}

#[napi(catch_unwind)]
pub fn has_handles(env: Env) -> napi::Result<bool> {
    Ok(event_loop(&env)?.has_handles())
}

#[napi(catch_unwind)]
pub fn fork(env: Env) -> napi::Result<u32> {
    Ok(event_loop(&env)?.fork()?)
}

#[napi(catch_unwind)]
pub fn wait(id: u32, should_block: bool) -> Option<i32> {
    fork::wait(id, should_block)
}

#[napi(catch_unwind)]
pub fn exit(code: i32) {
    fork::exit(code)
}
