//! How long a run takes. One after its neighbours may take many times what it does alone.

use std::time::Duration;

use crate::model::Order;

const START_FACTOR: u32 = 3;

/// Each is weighted to the latest runs.
#[derive(Debug, Default)]
pub struct Costs {
    alone: Option<Duration>,
    after_others: Option<Duration>,
}

impl Costs {
    pub fn add(&mut self, order: &Order, cost: Duration) {
        let known = if *order == Order::Alone { &mut self.alone } else { &mut self.after_others };
        // One that was many times slower paid for a template.
        *known = Some(known.filter(|&known| known < cost * START_FACTOR).map_or(cost, |known| (known * 3 + cost) / 4));
    }

    /// Never zero, so that it can divide.
    pub fn of(&self, order: &Order) -> Duration {
        let cost = if *order == Order::Alone { self.alone.or(self.after_others) } else { self.after_others };
        cost.unwrap_or_default().max(Duration::from_micros(1))
    }
}
