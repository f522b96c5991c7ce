//! Terminal, JSON, GitHub and HTML output. Each takes finished data.

pub mod ci;
pub mod diagnosis;
pub mod github;
pub mod history;
pub mod html;
pub mod hunt;
pub mod replay;
pub mod screen;
pub mod shell;
pub mod stream;
pub mod text;
