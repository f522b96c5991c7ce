//! Pages, with no script and nothing to fetch.

mod document;
mod evidence;
mod history;
mod team;

pub use history::page;
pub use team::team_page;
