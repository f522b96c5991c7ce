//! With no proof, the likeliest place to look, from the failure and from what the test was seen to do.

use super::{load, timed, wording};
use crate::diagnose::lab::Lab;
use crate::model::{CallSite, Diagnosis, Source};

pub struct Lead {
    /// What was seen.
    pub sign: String,
    pub advice: String,
}

pub fn best(diagnosis: &Diagnosis, lab: &Lab) -> Option<Lead> {
    let it = &lab.evidence;
    let lead = |sign, advice| Some(Lead { sign, advice });
    let place = |site: &CallSite| Some(format!("{} at {}", site.label(), site.position.as_ref()?));
    let last_of = |sources: &[Source]| {
        let own = it.facts().sites.iter().filter(|site| sources.contains(&site.source) && !site.is_of_ui_library());
        own.filter_map(place).next_back()
    };
    if let Some((_, suspect)) = lab.suspects.last() {
        return lead(format!("Not confirmed, but {suspect}."), String::new());
    }
    if it.sought().is_none() && diagnosis.failure.is_none() {
        return None;
    }
    if it.seeks_a_timeout() {
        let (position, ms) = timed::longest_lines(it).into_iter().next()?;
        return lead(
            format!("Its slowest line is {position}, which takes {ms:.0} ms."),
            load::cheaper(&timed::code_at(&position, lab), it),
        );
    }
    if let Some(advice) = wording::to_await(it) {
        return lead("It does not await all of its promises.".to_owned(), advice);
    }
    let sleep =
        it.facts().sleeps().filter_map(|(site, ms)| Some((place(site)?, ms))).max_by_key(|it| (it.1, it.0.clone()));
    if let Some((sleep, ms)) = sleep.filter(|(_, ms)| *ms > 1) {
        let advice = format!("If that is a sleep, wait for the result instead.{}", wording::to_poll(it));
        return lead(format!("It waits a fixed {ms} ms, in {sleep}."), advice);
    }
    if let Some(draw) = last_of(&[Source::Random]) {
        return lead(
            format!("It draws random values, as from {draw}."),
            "Check whether a rare value could give that failure.".into(),
        );
    }
    let work = last_of(&[Source::Operation])?;
    lead(format!("The last work that it starts is {work}."), "Check that the test waits for that.".into())
}
