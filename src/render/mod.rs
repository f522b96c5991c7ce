//! Terminal, JSON, GitHub and HTML output. Each takes finished data.

pub mod diagnosis;
pub mod github;
pub mod hunt;
pub mod screen;
pub mod shell;
pub mod stream;
pub mod text;
