# Tests and packages probe on each platform. For a tag, it drafts a release with the packages. It publishes nothing.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, archive: tar.gz }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, archive: tar.gz }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, archive: tar.gz }
          - { runner: macos-15, target: aarch64-apple-darwin, archive: tar.gz }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, archive: zip }
    runs-on: ${{ matrix.runner }}
    env:
      RUSTUP_TOOLCHAIN: 1.95.0
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-node@v7
        with:
          node-version: 22
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - if: runner.os == 'Linux'
        name: Install micromamba, which provides the old glibc
        uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - if: runner.os == 'macOS'
        name: Install setsid, for the tests in a terminal
        run: |
          brew install util-linux
          ln -s "$(brew --prefix util-linux)/bin/setsid" "$(brew --prefix)/bin"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo test --workspace --locked --no-fail-fast
      - run: cargo xtask dist --target "$TARGET"
      - if: runner.os == 'Linux'
        name: Check that the old glibc was linked
        run: ls target/dist/*manylinux_2_17*.whl
      - run: bash .ci/test-packages target/dist
      - id: archive
        env:
          EXTENSION: ${{ matrix.archive }}
        run: echo "path=$(ls target/dist/probe-*."$EXTENSION")" >>"$GITHUB_OUTPUT"
      - name: Try the action
        uses: ./
        with:
          archive: ${{ steps.archive.outputs.path }}
          args: run examples/monorepo --layer b --install-tools --strict
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: target/dist
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: artifacts
      - name: Draft the release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          # Every platform has built the same launcher.
          mkdir packages
          for folder in artifacts/*; do cp "$folder"/* packages; done
          if [ ! -f "packages/repo-probe-${GITHUB_REF_NAME#v}.tgz" ]; then
            echo "error: the tag $GITHUB_REF_NAME is not the version in Cargo.toml" >&2
            exit 1
          fi
          gh release create "$GITHUB_REF_NAME" packages/* --draft --verify-tag --generate-notes
