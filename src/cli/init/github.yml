name: flakerad
on:
  pull_request:
  merge_group:
  push:
    branches: [__BRANCHES__]
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    working-directory: __FOLDER__
jobs:
  # Stops the flakes that a branch brings.
  gate:
    if: github.event_name == 'pull_request' || github.event_name == 'merge_group'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 0
          # __SUBMODULES__
      - uses: actions/setup-node@v5
        with:
          package-manager-cache: false
          # __NODE__
      # __INSTALL__
      # __BROWSERS__
      - run: __EXEC__ flakerad scan --changed "$BASE"
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('origin/{0}', github.base_ref) }}

  # Runs the suite, excuses what is in the quarantine, and diagnoses any other failure.
  test:
    if: github.event_name != 'schedule' && github.event_name != 'workflow_dispatch'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # __SUBMODULES__
      - uses: actions/setup-node@v5
        with:
          package-manager-cache: false
          # __NODE__
      # __INSTALL__
      # __BROWSERS__
      - run: __EXEC__ flakerad ci --quarantine --save "$RUNNER_TEMP/results"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: flakerad-results-test-${{ github.run_attempt }}
          path: ${{ runner.temp }}/results
          if-no-files-found: ignore

  # Looks for flakes that have not failed yet.
  nightly:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # __SUBMODULES__
      - uses: actions/setup-node@v5
        with:
          package-manager-cache: false
          # __NODE__
      # __INSTALL__
      # __BROWSERS__
      - run: __EXEC__ flakerad scan --shard ${{ matrix.shard }}/4 --budget 30m --save "$RUNNER_TEMP/results"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: flakerad-results-scan-${{ matrix.shard }}-${{ github.run_attempt }}
          path: ${{ runner.temp }}/results
          if-no-files-found: ignore

  # Fails if an entry of the quarantine is fixed, expired or gone.
  quarantine:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # __SUBMODULES__
      - uses: actions/setup-node@v5
        with:
          package-manager-cache: false
          # __NODE__
      # __INSTALL__
      # __BROWSERS__
      - run: __EXEC__ flakerad quarantine check

  # Makes one page of all the flakes, from the latest 500 results. Those of forks are left out.
  report:
    if: ${{ !cancelled() && (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') }}
    needs: nightly
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          # __SUBMODULES__
      - uses: actions/setup-node@v5
        with:
          package-manager-cache: false
          # __NODE__
      # __INSTALL__
      - name: Download the results
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          mkdir results
          gh api --paginate "repos/$GITHUB_REPOSITORY/actions/artifacts?per_page=100" --jq '.artifacts[]
            | select((.name | startswith("flakerad-results-")) and (.expired | not))
            | select(.workflow_run.head_repository_id == .workflow_run.repository_id) | .id' > ids
          for id in $(sort -rn ids | head -n 500); do
            gh api "repos/$GITHUB_REPOSITORY/actions/artifacts/$id/zip" > result.zip && unzip -qn result.zip -d results
          done
      - run: __EXEC__ flakerad report "$RUNNER_TEMP/results" --out "$RUNNER_TEMP/flakerad.html"
      - uses: actions/upload-artifact@v6
        with:
          name: flakerad-report-${{ github.run_attempt }}
          path: ${{ runner.temp }}/flakerad.html
