// An Android library module, for building Linnet within an app. It is untried: see docs/android.md.
plugins { id("com.android.library") }

android {
    namespace = "ai.linnet"
    compileSdk = 35
    ndkVersion = "27.2.12479018"

    sourceSets["main"].java.srcDir("src/android/java")

    defaultConfig {
        minSdk = 24
        consumerProguardFiles("proguard-rules.pro")
        ndk { abiFilters += listOf("arm64-v8a", "armeabi-v7a", "x86_64") }
        externalNativeBuild {
            cmake {
                targets += "linnet_jni"
                arguments += listOf("CONVERTER", "TOOLS", "EXAMPLES", "XNNPACK").map { "-DLINNET_$it=OFF" }
                arguments += listOf("-DLINNET_JAVA=ON", "-DCMAKE_BUILD_TYPE=Release")
                // linnetOps=/path/to/ops.txt in gradle.properties crops the library.
                arguments += "-DLINNET_OPS=${providers.gradleProperty("linnetOps").getOrElse("")}"
            }
        }
    }

    externalNativeBuild {
        cmake {
            path = file("../../CMakeLists.txt")
            version = "3.25.0+"
        }
    }
}
