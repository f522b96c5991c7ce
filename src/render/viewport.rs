//! How wide a terminal is, and whether it takes colour.

use console::{Style, Term};

#[derive(Clone, Copy, Debug)]
pub struct Viewport {
    pub columns: usize,
    pub colour: bool,
}

impl Viewport {
    pub fn stdout() -> Self {
        let columns = Term::stdout().size_checked().map_or(80, |(_, columns)| columns.clamp(40, 100));
        Self { columns: columns.into(), colour: console::colors_enabled() }
    }

    pub fn style(self) -> Style {
        Style::new().force_styling(self.colour)
    }
}
