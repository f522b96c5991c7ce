//! A file for each input. A search is a plain function over the lab. It is called once for each of its turns, and goes
//! on where it stopped because the lab does not run a candidate twice.

pub mod baselines;
pub mod calendar;
pub mod collision;
pub mod conditions;
pub mod draws;
pub mod expiry;
pub mod file_times;
pub mod hold;
pub mod leftovers;
pub mod order;
mod reruns;
pub mod speed;
pub mod ties;
pub mod zone;
