//! Version 1 of the JSON spells a schedule of one `late` or `stall` delay as a mode of its own. Only this file knows that.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Delay, DelayKind, Pace};
use crate::model::CallId;

#[derive(Serialize, Deserialize)]
#[serde(tag = "mode", rename_all = "kebab-case")]
enum Spelling {
    Late {
        call: CallId,
        ms: u32,
    },
    Stall {
        call: CallId,
        ms: u32,
    },
    #[serde(untagged)]
    Plain(Pace),
}

/// What the library's type `Pace` has beyond ours.
#[cfg(test)]
pub const SHORT_PACES: &str =
    r#"{ "mode": "late", call: string, ms: number, } | { "mode": "stall", call: string, ms: number, }"#;

pub fn serialize<S: Serializer>(pace: &Option<Pace>, serializer: S) -> Result<S::Ok, S::Error> {
    let spell = |pace: &Pace| match (pace.is_prompt(), &pace.delays()[..]) {
        (false, [Delay { kind: DelayKind::Late, call, ms }]) => Spelling::Late { call: call.clone(), ms: *ms },
        (false, [Delay { kind: DelayKind::Stall, call, ms }]) => Spelling::Stall { call: call.clone(), ms: *ms },
        _ => Spelling::Plain(pace.clone()),
    };
    pace.as_ref().map(spell).serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Pace>, D::Error> {
    Ok(Option::deserialize(deserializer)?.map(|spelling| match spelling {
        Spelling::Late { call, ms } => Pace::one(DelayKind::Late, call, ms),
        Spelling::Stall { call, ms } => Pace::one(DelayKind::Stall, call, ms),
        Spelling::Plain(pace) => pace,
    }))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::Setting;

    #[test]
    fn a_stored_pace_is_read_as_a_schedule_and_written_as_it_was() {
        let delays = vec![Delay { kind: DelayKind::Late, call: "a#1.1".into(), ms: 5 }];
        for (stored, pace) in [
            (json!({ "mode": "late", "call": "a#1.1", "ms": 5 }), Pace::of(false, delays.clone()).unwrap()),
            (json!({ "mode": "stall", "call": "a#1.1", "ms": 5 }), Pace::one(DelayKind::Stall, "a#1.1".into(), 5)),
            (json!({ "mode": "schedule", "prompt": true, "delays": delays }), Pace::Schedule { prompt: true, delays }),
            (json!({ "mode": "slowdown", "factor": 2 }), Pace::Slowdown { factor: 2 }),
        ] {
            let setting: Setting = serde_json::from_value(json!({ "pace": stored })).unwrap();
            assert_eq!((&json!(setting)["pace"], setting.pace), (&stored, Some(pace)));
        }
    }
}
