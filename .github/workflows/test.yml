name: Test

on:
  push:
    branches: ['**']
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, node: 20, run: .ci/run }
          - { os: ubuntu-24.04, node: 24, run: npm test }
          - { os: macos-15, node: 22, run: npm test }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: ${{ matrix.node }}
      - name: Install actionlint
        if: matrix.run == '.ci/run'
        run: |
          GOBIN=$RUNNER_TEMP/bin go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - run: ${{ matrix.run }}

  # The end-to-end tests use Unix signals, so Windows gets the process tests and the registry install.
  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: cargo clippy --locked -- -D warnings
      - run: 'cargo test --locked process::'
      - run: npm run build
      - run: .ci/install-routes registry
