//! Which tests of other files touch what the target does, in a way that could matter to it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::Path;

use indexmap::IndexMap;

use crate::model::{Act, Resource, ResourceKind, TestId, Touch, is_listed};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Suspect {
    pub test: TestId,
    pub resource: Resource,
}

/// Whether another file is worth running for this touch. `again` is from a second run, where a random name differs.
pub fn is_exposed(touch: &Touch, again: &[Touch], knows_a_failure: bool) -> bool {
    let is_fixed = again.iter().any(|other| other.resource == touch.resource);
    let is_in_project = touch.resource.kind == ResourceKind::File && Path::new(&touch.resource.name).is_relative();
    match touch.act {
        // Nearly every test reads something.
        Act::Read | Act::List => is_fixed && (knows_a_failure || touch.resource.kind == ResourceKind::Service),
        // The name of a new folder is only begun. But another test may delete the folder that holds it.
        Act::Add => is_in_project,
        Act::Write | Act::Delete => is_fixed || is_in_project,
    }
}

/// What the text of a file that touches the same might hold.
pub fn clue(touch: &Touch) -> Option<String> {
    let separators: &[char] =
        if touch.resource.kind == ResourceKind::Service { &['/', '\\', ':'] } else { &['/', '\\'] };
    touch.resource.name.rsplit(separators).next().filter(|name| name.len() >= 3).map(String::from)
}

fn shared(own: &Touch, other: &Touch) -> Option<Resource> {
    if own.resource.kind != ResourceKind::File || other.resource.kind != ResourceKind::File {
        return (own.resource == other.resource && other.act != Act::Read).then(|| own.resource.clone());
    }
    let (own_path, other_path) = (Path::new(&own.resource.name), Path::new(&other.resource.name));
    let is_same = own_path == other_path;
    let folder = |name: &str| Some(Resource::new(ResourceKind::Folder, if name.is_empty() { "." } else { name }));
    match (own.act, other.act) {
        // What it does next may depend on what it finds, as when it deletes a file only if that exists.
        (Act::Write, Act::Read) => is_same.then(|| own.resource.clone()),
        (_, Act::Read | Act::List) => None,
        (Act::List, _) if other_path.parent() == Some(own_path) => folder(&own.resource.name),
        (_, Act::Delete)
            if own_path.starts_with(other_path) && (!is_same || matches!(own.act, Act::List | Act::Add)) =>
        {
            folder(&other.resource.name)
        }
        (Act::Add, _) | (_, Act::Add) => None,
        _ => is_same.then(|| own.resource.clone()),
    }
}

/// The likeliest first: those that share a port or a path, and then those whose requests have most words in common.
/// `is_strict` leaves out those that write to a service, but nothing that the target names.
pub fn suspects(own: &[Touch], surveyed: &[(TestId, Vec<Touch>)], is_strict: bool) -> Vec<Suspect> {
    let own_words: HashSet<&String> = own.iter().flat_map(|it| &it.words).collect();
    let mut distinct = Vec::from_iter(own);
    distinct.dedup_by(|a, b| (&a.resource, a.act) == (&b.resource, b.act));
    let mut likeness = IndexMap::new();
    for (test, touches) in surveyed {
        let written: HashSet<&String> =
            touches.iter().filter(|it| it.act != Act::Read).flat_map(|it| &it.words).collect();
        let in_common = written.intersection(&own_words).count();
        let resets = written.iter().any(|word| is_listed("reset* clear* seed* clean*", word));
        if is_strict && in_common == 0 && !resets && own.iter().all(|it| it.resource.kind == ResourceKind::Service) {
            continue;
        }
        let mut resources =
            Vec::from_iter(distinct.iter().flat_map(|own| touches.iter().filter_map(|it| shared(own, it))));
        // Meeting on a folder takes in all that it holds.
        let folders = Vec::from_iter(resources.iter().filter(|it| it.kind == ResourceKind::Folder).cloned());
        resources.retain(|it| {
            it.kind != ResourceKind::File || !folders.iter().any(|folder| Path::new(&it.name).starts_with(&folder.name))
        });
        for resource in resources {
            let only_looks = touches.iter().all(|it| it.act == Act::Read);
            let rank = if resource.kind == ResourceKind::Service || only_looks { in_common } else { usize::MAX };
            likeness.insert(Suspect { test: test.clone(), resource }, rank);
        }
    }
    likeness.sort_by_cached_key(|_, &rank| Reverse(rank));
    likeness.into_keys().collect()
}
