# Builds and tests every package. For a tag, it attaches them to a draft release; it publishes nothing.
name: Release

on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  # The scripts install from Debian 12, whose glibc also decides where a wheel runs.
  wheel:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        python: ["3.11", "3.12", "3.13"]
        exclude:
          - {runner: ubuntu-24.04-arm, python: "3.11"} # The next job cross-builds it.
    runs-on: ${{ matrix.runner }}
    container: python:${{ matrix.python }}-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: git config --global --add safe.directory '*' # The suite installs from a clone too.
      - run: scripts/test wheel
      - run: scripts/wheel dist
      - uses: actions/upload-artifact@v7
        with:
          name: package-wheel-${{ matrix.runner }}-${{ matrix.python }}
          path: dist/*.whl
          if-no-files-found: error

  wheel-aarch64:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - run: scripts/test wheel-aarch64
      - uses: actions/upload-artifact@v7
        with:
          name: package-wheel-aarch64
          path: build-wheel-aarch64/dist/*.whl
          if-no-files-found: error
      # That suite has built this machine's converter too.
      - run: PYTHONPATH=build/python:test/support .venv/bin/python test/bindings/swift/swift_models.py
      - uses: actions/upload-artifact@v7
        with:
          name: swift-models
          path: test/bindings/swift/Tests/Models
          if-no-files-found: error

  npm:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/test wasm
      - run: scripts/package/npm dist
      - uses: actions/upload-artifact@v7
        with:
          name: package-npm
          path: dist/*.tgz
          if-no-files-found: error

  android-classes:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: scripts/test android

  # The runner has the SDK and the NDK, and sets ANDROID_HOME and ANDROID_NDK_HOME.
  android:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-java@v5
        with:
          distribution: temurin
          java-version: "17"
      - uses: gradle/actions/setup-gradle@v5
        with:
          gradle-version: "8.9" # For the sample's Android plugin.
          cache-disabled: true
      - run: scripts/package/android dist
      - name: Check that each library suits pages of 16 KB
        run: |
          for abi in arm64-v8a armeabi-v7a x86_64; do
            unzip -q dist/*.aar "jni/$abi/*" -d build-aar
            test "$(readelf --wide --segments "build-aar/jni/$abi/liblinnet_jni.so" | awk '$1 == "LOAD" { print $NF }' | sort -u)" = 0x4000
          done
      - name: Build the sample app against the AAR
        run: |
          mkdir examples/android/libs
          cp dist/*.aar examples/android/libs
          gradle --project-dir examples/android assembleDebug
      - uses: actions/upload-artifact@v7
        with:
          name: package-android
          path: dist/*
          if-no-files-found: error

  apple:
    needs: wheel-aarch64
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          name: swift-models
          path: test/bindings/swift/Tests/Models
      - run: scripts/package/apple dist
      - name: Check the static library's minimum version
        run: |
          cmake --build build-apple/iphoneos-arm64 --target linnet_static
          otool -l build-apple/iphoneos-arm64/lib/liblinnet.a | grep 'minos 15\.0$'
      - run: unzip -q dist/Linnet-*-swift.zip -d build-apple/shipped
      - name: Test on macOS
        run: swift test --package-path test/bindings/swift --scratch-path build-apple/swift
      - name: Test in the simulator
        working-directory: test/bindings/swift
        run: |
          scheme=$(xcodebuild -list -json | jq --exit-status --raw-output 'first(.workspace.schemes[] | select(startswith("LinnetTests")))')
          runtime=com.apple.CoreSimulator.SimRuntime.iOS-$(xcrun --sdk iphonesimulator --show-sdk-version | tr . -)
          phone=$(xcrun simctl list devices available --json | jq --exit-status --raw-output --arg runtime "$runtime" '.devices[$runtime][0].udid')
          xcodebuild test -scheme "$scheme" -destination "id=$phone"
      - name: Build for a device
        working-directory: build-apple/shipped/Linnet
        run: xcodebuild build -scheme Linnet -destination generic/platform=iOS CODE_SIGNING_ALLOWED=NO
      - uses: actions/upload-artifact@v7
        with:
          name: package-apple
          path: dist/*.zip
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: [wheel, wheel-aarch64, npm, android-classes, android, apple]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: package-*
          path: dist
          merge-multiple: true
      - name: Attach the packages to a draft
        working-directory: dist
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          test -f "Linnet-${GITHUB_REF_NAME#v}-swift.zip" || { echo "error: the tag is not the version in CMakeLists.txt"; exit 1; }
          sums=$(sha256sum -- *)
          echo "$sums" > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "Linnet ${GITHUB_REF_NAME#v}" --notes "See CHANGELOG.md." -- *
