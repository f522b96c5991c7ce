//! One condition's line: `↻ baseline        ▓▓▓▓▓▓▓▓ 3 of 8 failed`.

use console::Style;

use crate::model::ConditionName;

const CELLS: u32 = 8;
/// A narrower terminal gets the counts alone.
const LEAST_COLUMNS: usize = 50;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bar {
    pub name: ConditionName,
    pub runs: u32,
    pub failed: u32,
    pub planned: u32,
}

impl Bar {
    /// `plain` says whether colour is on.
    pub fn render(self, plain: &Style, columns: usize) -> String {
        let Self { name, runs, failed, .. } = self;
        let planned = self.planned.max(runs);
        let full = (runs * CELLS).checked_div(planned).unwrap_or(0);
        let colour = if failed > 0 { plain.clone().red() } else { plain.clone().green() };
        let cells = format!("{}{}", colour.apply_to("▓".repeat(full as usize)), "░".repeat((CELLS - full) as usize));
        let cells = if columns < LEAST_COLUMNS { String::new() } else { cells + " " };
        let counts = if runs == 0 { "not run".to_owned() } else { format!("{failed} of {runs} failed") };
        format!("↻ {:<15} {cells}{counts}", name.label())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_fills_as_its_runs_happen() {
        let bar = |runs, failed, planned| {
            Bar { name: ConditionName::Baseline, runs, failed, planned }.render(&Style::new().force_styling(false), 80)
        };
        assert_eq!(bar(8, 3, 8), "↻ baseline        ▓▓▓▓▓▓▓▓ 3 of 8 failed");
        assert_eq!(bar(5, 0, 20), "↻ baseline        ▓▓░░░░░░ 0 of 5 failed");
        assert_eq!(bar(0, 0, 8), "↻ baseline        ░░░░░░░░ not run");
    }
}
