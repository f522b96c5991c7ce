//! One condition's line: `↻ baseline        ▓▓▓▓▓▓▓▓ 8/8 runs   3 failed   63% pass`.

use console::Style;

use super::words::percent;
use crate::model::ConditionName;

const CELLS: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bar {
    pub name: ConditionName,
    pub runs: u32,
    pub failed: u32,
    pub planned: u32,
}

impl Bar {
    /// `plain` says whether colour is on.
    pub fn render(self, plain: &Style) -> String {
        let Self { name, runs, failed, .. } = self;
        let planned = self.planned.max(runs);
        let full = (runs * CELLS).checked_div(planned).unwrap_or(0);
        let colour = if failed > 0 { plain.clone().red() } else { plain.clone().green() };
        let cells = format!("{}{}", colour.apply_to("▓".repeat(full as usize)), "░".repeat((CELLS - full) as usize));
        let digits = planned.to_string().len();
        let counts = match runs {
            0 if planned == 0 => "not run".to_owned(),
            0 => format!("{runs:digits$}/{planned} runs"),
            _ => {
                let passing = percent(runs - failed, runs);
                format!("{runs:digits$}/{planned} runs   {failed:digits$} failed   {passing}% pass")
            }
        };
        format!("↻ {:<15} {cells} {counts}", name.label())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bar_fills_as_its_runs_happen() {
        let bar = |runs, failed, planned| {
            Bar { name: ConditionName::Baseline, runs, failed, planned }.render(&Style::new().force_styling(false))
        };
        assert_eq!(bar(8, 3, 8), "↻ baseline        ▓▓▓▓▓▓▓▓ 8/8 runs   3 failed   63% pass");
        assert_eq!(bar(5, 0, 20), "↻ baseline        ▓▓░░░░░░  5/20 runs    0 failed   100% pass");
        assert_eq!(bar(0, 0, 8), "↻ baseline        ░░░░░░░░ 0/8 runs");
    }
}
