// swift-tools-version:5.9
// Tests the package as it is shipped. docs/ios.md has the commands.
import PackageDescription

let package = Package(
  name: "LinnetTests",
  platforms: [.iOS("15.0"), .macOS("12.0")],
  dependencies: [.package(path: "../../../build-apple/shipped/Linnet")],
  targets: [
    .testTarget(
      name: "LinnetTests",
      dependencies: [.product(name: "Linnet", package: "Linnet")],
      path: "Tests",
      resources: [.copy("Models")])
  ]
)
