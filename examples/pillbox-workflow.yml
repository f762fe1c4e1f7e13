# Copy to .github/workflows/pillbox.yml, and set PILLBOX_SOURCE below to the public git URL from which you
# install Pillbox. It is written here because pull requests from forks get no repository variables or secrets.
name: Pillbox

on: pull_request

permissions:
  contents: read

env:
  PILLBOX_SOURCE: git+https://example.com/pillbox.git@v0.3.0

jobs:
  pills:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0 # The history gives the commits and the diff behind each affected pill.
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - name: Install Pillbox
        run: pip install "$PILLBOX_SOURCE"
      - name: Report this branch's pills, and those that its code affects
        env:
          BASE: ${{ github.base_ref }}
        run: pillbox diff "origin/$BASE" >> "$GITHUB_STEP_SUMMARY"
      # This fails for a broken pill or a credential, but not for an affected pill. To fail for those too, until each
      # is confirmed, superseded or deleted, add: --drift --base "origin/$BASE"
      - name: Check the bottle
        env:
          BASE: ${{ github.base_ref }}
        run: pillbox check --format github
