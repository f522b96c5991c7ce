//! Whole diagnoses of modelled tests, each under many seeds.

mod abstentions;
mod causes;
mod model;
mod schedules;
mod simulation;
