# Copy to .github/workflows/pillbox.yml, and set the repository variable PILLBOX_SOURCE to the
# git URL from which you install Pillbox, such as git+https://example.com/pillbox.git@v0.1.0.
name: Pillbox

on: pull_request

permissions:
  contents: read

jobs:
  pills:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # `diff` and `--drift` need the history
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install Pillbox
        env:
          SOURCE: ${{ vars.PILLBOX_SOURCE }}
        run: pip install "$SOURCE"
      - name: Describe this branch's pills
        env:
          BASE: ${{ github.base_ref }}
        run: pillbox diff "origin/$BASE" >> "$GITHUB_STEP_SUMMARY"
      - name: Check the bottle
        env:
          BASE: ${{ github.base_ref }}
        run: pillbox check --drift --base "origin/$BASE" --format github
