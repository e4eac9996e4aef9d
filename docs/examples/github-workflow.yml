# For a repository that holds a dataset and its manifest. Save it as .github/workflows/dataset.yml.
name: Dataset

on: pull_request

permissions:
  contents: read

env:
  DATASET: pets

jobs:
  verify:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      # Only the manifest of this one is read, so it needs nothing from Git LFS.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.base_ref }}
          path: base
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # dsverify is not on PyPI, so keep its wheel in the repository or in an index of your own.
      - name: Install dsverify
        run: pip install wheels/dsverify-*.whl
      - name: Check that the data matches its manifest, and that every sample loads
        run: dsverify check "$DATASET" --decode --strict --html report.html --list-bad bad.jsonl
      # This step only informs. diff exits with 1 if the versions differ, and with 3 if the base has no manifest yet.
      - name: Show what has changed
        run: dsverify diff "base/$DATASET" "$DATASET" || true
      # The page holds pictures of the samples, and whoever can read the repository can download it.
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: dataset-report
          path: |
            report.html
            bad.jsonl
