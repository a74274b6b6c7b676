// swift-tools-version:5.9
// scripts/package/apple puts this file, the sources and the XCFramework into one folder.
import PackageDescription

let package = Package(
  name: "Linnet",
  platforms: [.iOS("15.0"), .macOS("12.0")],
  products: [.library(name: "Linnet", targets: ["Linnet"])],
  targets: [
    .binaryTarget(name: "CLinnet", path: "CLinnet.xcframework"),
    .target(name: "Linnet", dependencies: ["CLinnet"]),
  ]
)
