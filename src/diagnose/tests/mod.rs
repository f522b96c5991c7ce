//! Whole diagnoses of modelled tests, each under many seeds.

mod abstentions;
mod causes;
mod forks;
mod model;
mod schedules;
mod simulation;
mod whole_run;
