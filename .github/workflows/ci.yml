name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test-and-package:
    runs-on: ubuntu-latest
    # The scripts install Debian 12's packages, such as clang-tidy 14.
    container: debian:12
    timeout-minutes: 90
    steps:
      - name: Install git, for the checkout and the linters
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends git ca-certificates bzip2
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
      - run: .ci/run
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Build and try the wheel and the tarball
        run: tests/system/installs.sh wheel tarball
      - uses: actions/upload-artifact@v4
        with:
          name: dsverify-linux
          path: dist/
          if-no-files-found: error
