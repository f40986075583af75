name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
        python: ["3.11", "3.15"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: python -m pip install --constraint constraints.txt --editable '.[dev]'
      - name: Install semantic search where it has wheels
        if: matrix.python == '3.11'
        run: python -m pip install --constraint constraints.txt --editable '.[semantic]'
      - run: sks search image --path examples/skills
      # With CI set, a test fails instead of skipping if a program such as tmux or lua is missing.
      - run: env -u CI python -m pytest --numprocesses auto --dist worksteal
