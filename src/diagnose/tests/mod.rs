//! Whole diagnoses of modelled tests, each under many seeds.

mod abstentions;
mod advice;
mod causes;
mod fixes;
mod forks;
mod margins;
pub mod model;
mod pages;
mod reported;
mod schedules;
mod simulation;
mod whole_run;
