//! Terminal, JSON, GitHub and HTML output. Each takes finished data.

pub mod agent;
pub mod ci;
pub mod debug;
pub mod diagnosis;
pub mod github;
pub mod history;
pub mod html;
pub mod hunt;
pub mod quarantine;
pub mod replay;
pub mod stream;
pub mod team;
pub mod verification;
pub mod viewport;
