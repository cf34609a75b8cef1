# This has been checked with actionlint, and has never run. See docs/how-to/test-windows-nodes.md.
name: windows

on:
  workflow_dispatch:
    inputs:
      msi:
        description: The address of HTCondor's MSI for Windows
        required: true
        type: string

permissions:
  contents: read

env:
  MSI_URL: ${{ inputs.msi }}

jobs:
  scripts:
    name: Every script, with a personal pool
    runs-on: windows-2025
    timeout-minutes: 60
    steps:
      - name: Keep the line ends
        run: git config --global core.autocrlf false

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"

      - name: Install
        run: python -m pip install --editable . pytest

      - name: Make a login, and fetch HTCondor
        shell: powershell
        run: tests/hosts/windows/hosted/prepare.ps1

      - name: Test
        run: python -m pytest --noconftest -v --junitxml runs/scripts.xml tests/hosts/windows/hosted/scripts.py

      - name: Keep the results and HTCondor's logs
        if: ${{ failure() }}
        uses: actions/upload-artifact@v4
        with:
          name: windows-scripts-${{ github.run_attempt }}
          path: runs/
          retention-days: 14

  # The two cases that reboot would end the runner.
  acceptance:
    name: Seven of the nine cases, from WSL
    runs-on: windows-2025
    timeout-minutes: 180
    needs: scripts
    # What it finds is worth having even if a script has failed.
    if: ${{ !cancelled() }}
    steps:
      - name: Keep the line ends
        run: git config --global core.autocrlf false

      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: Vampire/setup-wsl@v6
        with:
          distribution: Ubuntu-24.04
          wsl-version: 2
          additional-packages: docker.io git iproute2 make python3-venv

      - name: Make a login, and fetch HTCondor
        shell: powershell
        run: tests/hosts/windows/hosted/prepare.ps1

      - name: Accept
        shell: wsl-bash {0}
        run: sh tests/hosts/windows/hosted/accept.sh

      - name: Keep the archive
        if: ${{ failure() }}
        uses: actions/upload-artifact@v4
        with:
          name: windows-acceptance-${{ github.run_attempt }}
          path: |
            runs/*.tar.gz
            runs/dockerd.log
          retention-days: 14
