//! Whether two changes to files get the same time, as they do within one tick of a file system's clock.

use crate::diagnose::evidence::{Seen, Tendency};
use crate::diagnose::explain::blame;
use crate::diagnose::finding::{Found, Pair};
use crate::diagnose::lab::Lab;
use crate::diagnose::proof::prove;
use crate::model::{Kind, Reads, Setting, Source};

const ADVICE: &str = "Two writes can give a file the same time: some file systems count in whole seconds. Compare the \
                      content, or have the test set the times apart with fs.utimes.";

pub fn search(lab: &mut Lab) -> Found {
    let base = lab.evidence.base();
    let failing = Setting { reads: Some(Reads::SameFileTimes), ..base.clone() };
    if lab.try_new(failing.clone())? != Some(Seen::Failed) {
        return Ok(None);
    }
    let reads = (lab.evidence.tendency() != Tendency::Passes).then_some(Reads::LaterFileTimes);
    let Some(proof) = prove(lab, Pair { failing, passing: Setting { reads, ..base } }, describe)? else {
        return Ok(None);
    };
    let sites = blame::deciding(lab, Source::FileTime, &proof.pair);
    Ok(Some(proof.explained(Kind::Clock, sites, ADVICE)))
}

fn describe(half: &Setting, _: &Lab) -> String {
    match half.reads {
        Some(Reads::SameFileTimes) => "with two writes getting the same file time",
        _ => "with each write getting its own file time",
    }
    .to_owned()
}
