.flakerad:
  image: node:__NODE__
  stage: __STAGE__
  needs: []
  variables:
    GIT_DEPTH: '0'
    FLAKERAD_RESULTS: $CI_PROJECT_DIR/.flakerad/results
    # __SUBMODULES__
  before_script:
    - cd __FOLDER__
    # __INSTALL__
    # __BROWSERS__
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"

# A job cannot list the artifacts of earlier pipelines, so a cache gathers their results for the report.
.flakerad-results:
  cache:
    key: flakerad-results
    when: always
    paths:
      - .flakerad/results
  artifacts:
    when: always
    paths:
      - .flakerad/results

# Stops the flakes that a branch brings.
flakerad-gate:
  extends: .flakerad
  rules:
    # __ON_A_CHANGE__
  script:
    - git fetch origin "+refs/heads/$CI_DEFAULT_BRANCH:refs/remotes/origin/$CI_DEFAULT_BRANCH"
    - __EXEC__ flakerad scan --changed "${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-${CI_MERGE_REQUEST_DIFF_BASE_SHA:-origin/$CI_DEFAULT_BRANCH}}"

# Runs the suite, excuses what is in the quarantine, and diagnoses any other failure.
flakerad-test:
  extends: [.flakerad, .flakerad-results]
  rules:
    # __ON_A_CHANGE__
    - if: $CI_PIPELINE_SOURCE == "push" && $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH
  script:
    - __EXEC__ flakerad ci --quarantine --save "$FLAKERAD_RESULTS"

# Looks for flakes that have not failed yet.
flakerad-nightly:
  extends: .flakerad
  parallel: 4
  script:
    - __EXEC__ flakerad scan --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --budget 30m --save "$FLAKERAD_RESULTS"
  artifacts:
    when: always
    paths:
      - .flakerad/results

# Fails if an entry of the quarantine is fixed, expired or gone.
flakerad-quarantine:
  extends: .flakerad
  script:
    - __EXEC__ flakerad quarantine check

# Makes one page of all the flakes.
flakerad-report:
  extends: [.flakerad, .flakerad-results]
  needs:
    - flakerad-nightly
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  script:
    - mkdir -p "$FLAKERAD_RESULTS"
    - __EXEC__ flakerad report "$FLAKERAD_RESULTS" --out "$CI_PROJECT_DIR/flakerad.html"
  artifacts:
    paths:
      - flakerad.html
