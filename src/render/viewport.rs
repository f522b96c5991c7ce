//! How wide a terminal is, whether it takes colour, and whether an agent reads it.

use console::{Style, Term};

#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    pub columns: usize,
    pub colour: bool,
    pub is_brief: bool,
}

impl Viewport {
    pub fn stdout() -> Self {
        let columns = Term::stdout().size_checked().map_or(80, |(_, columns)| columns.clamp(40, 100));
        let is_brief = super::agent::is_reading();
        Self { columns: columns.into(), colour: console::colors_enabled() && !is_brief, is_brief }
    }

    pub fn style(self) -> Style {
        Style::new().force_styling(self.colour)
    }
}
