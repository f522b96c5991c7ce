//! Fits our jobs into the pipelines that a GitLab project has already.

use regex::regex;

use crate::project::Settings;

const MERGE_REQUEST: &str = "- if: $CI_PIPELINE_SOURCE == \"merge_request_event\"";
const BRANCH: &str =
    "- if: $CI_PIPELINE_SOURCE == \"push\" && $CI_COMMIT_BRANCH && $CI_COMMIT_BRANCH != $CI_DEFAULT_BRANCH";

/// The `rules` that run a job on a change. A job that asks for a merge request's pipeline makes GitLab start one. If
/// the project's own jobs are not in it, that pipeline alone decides the merge.
pub fn rules(own: Option<&str>) -> Vec<&'static str> {
    let Some(own) = own.map(without_comments) else { return vec![MERGE_REQUEST] };
    let chooses_pipelines = regex!(r"(?m)^workflow:.*\n(?:[ \t].*\n|\n)*?[ \t]+rules:|Workflows/").is_match(&own);
    // Those that keep a job out of a merge request's pipeline.
    let refusals = regex!(r"(?m)^.*(?:merge_request|MERGE_REQUEST).*\n\s*when: *never|except:(?:\s*- .*)*.*");
    let asks = regex!(r#"== *["']merge_request_event|\bmerge_requests\b|if: *["']?\$CI_MERGE_REQUEST_I"#);
    match asks.is_match(&refusals.replace_all(&own, "")) {
        _ if chooses_pipelines => vec![MERGE_REQUEST, BRANCH],
        true => vec![MERGE_REQUEST],
        false => vec![BRANCH],
    }
}

/// One that the project has. Our jobs wait for no stage, and in the last no stage waits for them.
pub fn stage(own: Option<&str>) -> String {
    let own = own.map(without_comments).unwrap_or_default();
    let stages = Settings(own.clone()).values("stages");
    match stages.iter().find(|it| *it == "test").or(stages.iter().find(|it| it.contains("test"))).or(stages.last()) {
        Some(stage) => stage.clone(),
        // A file that we cannot see may name the stages, and this one always exists.
        None if regex!(r"(?m)^include:").is_match(&own) => ".post".to_owned(),
        None => "test".to_owned(),
    }
}

fn without_comments(text: &str) -> String {
    String::from_iter(text.lines().map(|line| regex!(r"(?:^|\s)#.*").replace(line, "").trim_end().to_owned() + "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn our_jobs_start_no_pipeline_that_the_projects_own_are_not_in() {
        let job = |keys: &str| rules(Some(&format!("# merge_requests\r\nunit:\r\n  script: npm test\r\n  {keys}\r\n")));
        let on_request = "rules:\n    - if: $CI_PIPELINE_SOURCE == 'merge_request_event'";
        for keys in [
            "",
            "except:\n    - merge_requests",
            "except: [merge_requests]",
            &format!("{on_request}\n      when: never"),
        ] {
            assert_eq!(job(keys), [BRANCH], "{keys}");
        }
        assert_eq!([job(on_request), job("only: [merge_requests]")], [[MERGE_REQUEST]; 2]);
        assert_eq!(rules(Some("workflow:\n  name: a\n  rules:\n    - when: always\n")), [MERGE_REQUEST, BRANCH]);
    }

    #[test]
    fn the_stage_is_one_that_exists() {
        let texts = [
            "a: {}",
            "stages: [lint, test]",
            "stages:\n  - build # first\n  - unit-tests\n  - ship",
            "stages:\n- build\n- ship",
            "include: a.yml",
        ];
        assert_eq!(texts.map(|it| stage(Some(it))), ["test", "test", "unit-tests", "ship", ".post"]);
    }
}
