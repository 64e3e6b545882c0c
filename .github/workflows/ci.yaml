name: ci
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  run:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v4
    - uses: actions/setup-go@v5
      with: {go-version: "1.26", cache-dependency-path: "**/go.sum"}
    - uses: mamba-org/setup-micromamba@v2
    - run: .ci/run
      shell: bash -el {0}
