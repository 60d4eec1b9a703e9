# Runs the tests and the experiments under KVM, so that the figures are from a real CPU.
name: hardware

on:
  push:
    branches: [main]
  workflow_dispatch:
    inputs:
      experiments:
        description: Arguments for `ubypass eval`
        default: --quick

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  kvm:
    strategy:
      fail-fast: false
      matrix:
        job: [test, eval] # on a runner each, so that the tests disturb no figure
    runs-on: ubuntu-latest
    timeout-minutes: 300
    container:
      image: debian:13
      # For /dev/kvm, namespaces and perf, and so that no seccomp filter adds to the timings.
      # --init reaps the orphans that tests leave.
      options: --privileged --init
    steps:
      - name: Install what a clone needs
        run: |
          apt-get update
          apt-get install -y --no-install-recommends ca-certificates git make
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Run the tests
        if: matrix.job == 'test'
        run: .ci/under-kvm test
      - name: Run the experiments
        if: matrix.job == 'eval'
        env:
          EXPERIMENTS: ${{ inputs.experiments || '--quick' }}
        run: echo "$EXPERIMENTS" | xargs .ci/under-kvm eval
      - name: Publish results.json and the report
        if: matrix.job == 'eval' && !cancelled()
        uses: actions/upload-artifact@v4
        with:
          name: ubypass-results
          path: ubypass-results
          if-no-files-found: error
