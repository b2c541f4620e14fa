# Copy to .github/workflows/agent.yml.
name: Agent tests

on:
  pull_request: # Replays: no key and no cost.
  schedule:
    - cron: "17 3 * * *" # A live run each night.
  workflow_dispatch: # A live run and, on main, a deploy.

permissions:
  contents: read

env:
  AGENTTRACE_MODE: ${{ github.event_name == 'pull_request' && 'replay' || 'live' }}

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        group: [1, 2, 3]
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -r requirements.txt pytest-agenttrace pytest-split
      - name: Run one shard
        run: pytest -n auto --splits ${{ strategy.job-total }} --group ${{ matrix.group }}
        env:
          OPENAI_API_KEY: ${{ github.event_name != 'pull_request' && secrets.OPENAI_API_KEY || '' }}
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: runs-${{ matrix.group }}
          path: .agenttrace/runs/
          include-hidden-files: true
          if-no-files-found: error
          overwrite: true # A job that is run again replaces its shard.

  gate:
    needs: test
    if: always() # A required check that is skipped counts as passed.
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6 # For the commit, the settings and the baselines.
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - run: pip install -r requirements.txt pytest-agenttrace
      - uses: actions/download-artifact@v8
        with:
          pattern: runs-*
          path: shards
      - name: Decide
        run: >-
          agenttrace gate shards --mode "$AGENTTRACE_MODE" --max-age 24h
          --cov-fail-under 50 --max-tokens 2000000 --markdown "$GITHUB_STEP_SUMMARY"

  deploy:
    needs: [test, gate]
    if: github.event_name == 'workflow_dispatch' && github.ref == 'refs/heads/main'
    runs-on: ubuntu-latest
    environment: production
    steps:
      - uses: actions/checkout@v6
      - run: ./deploy.sh
