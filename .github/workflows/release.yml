# Builds a wheel and an archive of the binary for each system, and runs the wheel there. For a tag
# such as v0.2.0 it also drafts a release with them and the lab. It publishes to no registry.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: windows-2025, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      BINARY: flakesim${{ matrix.suffix }}
    steps:
      # The lessons are compiled in, and must have the same bytes on every system.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          manylinux: auto
          args: --release --out dist
      - name: Run the wheel, and check its results against the lessons' claims
        run: |
          python -m pip install --no-index --find-links dist flakesim
          flakesim run sleep-vs-poll
          flakesim check scenarios
      - name: Check that the tag is the version
        if: github.ref_type == 'tag'
        run: test "$(flakesim --version)" = "flakesim ${GITHUB_REF_NAME#v}"
      - name: Pack the binary
        run: |
          mkdir "flakesim-$TARGET" archives
          cp "target/$TARGET/release/$BINARY" LICENSE src/render/figure/kit/fonts/OFL.txt "flakesim-$TARGET"
          tar -czf "archives/flakesim-$TARGET.tar.gz" "flakesim-$TARGET"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: |
            dist/*.whl
            archives/*

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md dist/* archives/* reports/lab.html
        env:
          GH_TOKEN: ${{ github.token }}
