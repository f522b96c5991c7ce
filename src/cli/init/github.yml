name: flakerad
on:
  pull_request:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:
permissions:
  contents: read
defaults:
  run:
    working-directory: __FOLDER__
jobs:
  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - run: __INSTALL__
      - run: __RUN__ flakerad scan --changed
  nightly:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - run: __INSTALL__
      - run: __RUN__ flakerad scan --shard ${{ matrix.shard }}/4 --budget 30m --json > "$RUNNER_TEMP/scan-${{ matrix.shard }}.json"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: scan-${{ matrix.shard }}
          path: ${{ runner.temp }}/scan-${{ matrix.shard }}.json
  report:
    if: ${{ !cancelled() && github.event_name != 'pull_request' }}
    needs: nightly
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - run: __INSTALL__
      - uses: actions/download-artifact@v7
        with:
          pattern: scan-*
          merge-multiple: true
          path: ${{ runner.temp }}/scans
      - run: __RUN__ flakerad report "$RUNNER_TEMP"/scans/*.json --out "$RUNNER_TEMP/flakerad.html"
      - uses: actions/upload-artifact@v6
        with:
          name: flakerad
          path: ${{ runner.temp }}/flakerad.html
  quarantine:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - run: __INSTALL__
      - run: __RUN__ flakerad quarantine check
