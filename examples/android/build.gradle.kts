// An app that classifies the camera's frames. docs/android.md says where its AAR, model and labels go.
plugins { id("com.android.application") version "8.7.3" }

android {
    namespace = "com.example.classify"
    compileSdk = 35

    defaultConfig {
        minSdk = 24
        targetSdk = 35
    }

    androidResources { noCompress += "lnt" }
}

dependencies { implementation(fileTree("libs") { include("*.aar") }) }
