.flakerad:
  image: node:22
  before_script:
    - cd __FOLDER__
    - __INSTALL__
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"

flakerad-gate:
  extends: .flakerad
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    GIT_DEPTH: '0'
  script:
    - __RUN__ flakerad scan --changed "$CI_MERGE_REQUEST_DIFF_BASE_SHA"

flakerad-nightly:
  extends: .flakerad
  parallel: 4
  script:
    - __RUN__ flakerad scan --shard "$CI_NODE_INDEX/$CI_NODE_TOTAL" --budget 30m --json > "$CI_PROJECT_DIR/flakerad-scan-$CI_NODE_INDEX.json"
  artifacts:
    when: always
    paths:
      - flakerad-scan-*.json

flakerad-report:
  extends: .flakerad
  needs:
    - flakerad-nightly
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
      when: always
  script:
    - __RUN__ flakerad report "$CI_PROJECT_DIR"/flakerad-scan-*.json --out "$CI_PROJECT_DIR/flakerad.html"
  artifacts:
    paths:
      - flakerad.html

flakerad-quarantine:
  extends: .flakerad
  script:
    - __RUN__ flakerad quarantine check
