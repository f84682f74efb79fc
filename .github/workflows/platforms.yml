# Tests and wheels on Linux, macOS and Windows. No hosted machine has a GPU, so shaders run on
# lavapipe. `./dev workflows` checks this file.
name: Platforms

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  everything:
    name: All checks on Linux
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Make room for PyTorch
        run: sudo rm -rf /usr/share/dotnet /usr/local/lib/android
      - run: .ci/run

  install:
    name: pip install and core tests on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, macos-15, windows-2025]
    env:
      ALLOW_CPU_VULKAN: "1"
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - name: Install as a user does, with nothing but a compiler
        run: |
          python -m pip install --upgrade pip
          python -m pip install . --group core-tests
      - name: Install lavapipe on Linux
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y libvulkan1 mesa-vulkan-drivers
      - uses: mamba-org/setup-micromamba@v2
        if: runner.os != 'Linux'
      - name: Install lavapipe on macOS
        if: runner.os == 'macOS'
        run: |
          brew install vulkan-loader
          micromamba create --yes --prefix "$RUNNER_TEMP/vulkan" --channel conda-forge mesa-lavapipe
          echo "VK_DRIVER_FILES=$RUNNER_TEMP/vulkan/share/vulkan/icd.d/lvp_icd.aarch64.json" >>"$GITHUB_ENV"
      - name: Install lavapipe on Windows
        if: runner.os == 'Windows'
        shell: pwsh
        # For an administrator the loader ignores VK_DRIVER_FILES, so the driver is registered.
        run: |
          micromamba create --yes --prefix $env:RUNNER_TEMP\vulkan --channel conda-forge mesa-lavapipe libvulkan-loader
          $library = "$env:RUNNER_TEMP\vulkan\Library"
          reg add HKLM\SOFTWARE\Khronos\Vulkan\Drivers /v $library\share\vulkan\icd.d\lvp_icd.x86_64.json /t REG_DWORD /d 0 /f
          Add-Content $env:GITHUB_PATH $library\bin
      - name: Hide the checkout's packages, so that the installed ones are tested
        run: rm -r grilly grilly_nn
      - run: grilly doctor --report --seconds 900
      - run: python -m pytest @tools/core_tests.txt
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report-${{ matrix.system }}
          path: grilly-report.txt

  wheels:
    name: Wheels on ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, macos-15, windows-2025]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: mamba-org/setup-micromamba@v2
      - name: Install a current glslang; on Windows, vcpkg does
        if: runner.os != 'Windows'
        run: python -m tools.glslang
      - run: python -m pip install "cibuildwheel>=3,<5"
      - run: python -m cibuildwheel --output-dir dist
      - uses: actions/upload-artifact@v4
        with:
          name: wheels-${{ matrix.system }}
          path: dist/*.whl
