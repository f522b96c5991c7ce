//! Whole diagnoses of modelled tests, each under many seeds.

mod abstentions;
mod causes;
mod forks;
pub mod model;
mod pages;
mod schedules;
mod simulation;
mod whole_run;
