name: nightly

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: nightly

jobs:
  chaos:
    runs-on: ubuntu-24.04
    # The budget, and time to build the image and to collect the last cases.
    timeout-minutes: 150
    strategy:
      fail-fast: false
      matrix:
        pool: [default, next]
    env:
      POOL: ${{ matrix.pool }}
      RUNS: runs/nightly/${{ matrix.pool }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install
        run: make .venv/installed

      - name: Fetch the earlier nights
        uses: actions/cache/restore@v4
        with:
          path: ${{ env.RUNS }}/2*/*.json
          key: nightly-${{ matrix.pool }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: nightly-${{ matrix.pool }}-

      # Not through make, which turns every failure into status 2.
      - name: Run
        run: .venv/bin/htcondor-chaos nightly --pool "$POOL" --budget 7200

      - name: Write the job summary
        if: ${{ !cancelled() }}
        run: cat "$RUNS/latest/summary.md" >>"$GITHUB_STEP_SUMMARY"

      - name: Keep the report and the evidence
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: report-${{ matrix.pool }}-${{ github.run_attempt }}
          path: ${{ env.RUNS }}/latest/
          if-no-files-found: error
          retention-days: 14

      - name: Keep tonight's result as the next baseline
        if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: ${{ env.RUNS }}/2*/*.json
          key: nightly-${{ matrix.pool }}-${{ github.run_id }}-${{ github.run_attempt }}
