package ai.linnet;

import android.content.res.AssetFileDescriptor;
import android.content.res.AssetManager;
import java.io.IOException;

/** Loads models from an Android app's assets. */
public final class Assets {
  private Assets() {}

  /**
   * Maps the model where it lies in the APK.
   *
   * @param name its path below the folder `assets`
   * @throws LinnetException with the status FILE_ERROR, if the asset is missing or compressed
   */
  public static Model loadModel(AssetManager assets, String name) {
    try (AssetFileDescriptor asset = assets.openFd(name)) {
      return Model.load(asset.getParcelFileDescriptor().getFd(), asset.getStartOffset(), asset.getLength());
    } catch (LinnetException error) {
      throw failure(error.status(), name, "cannot be loaded: " + error.getMessage(), error);
    } catch (IOException error) {
      throw failure(LinnetException.Status.FILE_ERROR, name, diagnose(assets, name), error);
    }
  }

  /** openFd throws the same exception in both cases. */
  private static String diagnose(AssetManager assets, String name) {
    try {
      assets.open(name).close();
    } catch (IOException missing) {
      return "is missing; put the file in src/main/assets, and give its path from there";
    }
    String ending = name.substring(Math.max(name.lastIndexOf('.'), name.lastIndexOf('/')) + 1);
    return "is compressed, so it cannot be mapped; add to the app's build.gradle.kts: "
        + "android { androidResources { noCompress += \"" + ending + "\" } }";
  }

  private static LinnetException failure(LinnetException.Status status, String name, String reason, Exception cause) {
    LinnetException error = new LinnetException(status, "the asset \"" + name + "\" " + reason);
    error.initCause(cause);
    return error;
  }
}
