package com.example.classify;

import ai.linnet.LinnetException;
import android.Manifest;
import android.app.Activity;
import android.content.pm.PackageManager;
import android.graphics.SurfaceTexture;
import android.hardware.camera2.CameraManager;
import android.media.Image;
import android.os.Bundle;
import android.os.Handler;
import android.os.HandlerThread;
import android.view.Gravity;
import android.view.TextureView;
import android.widget.LinearLayout;
import android.widget.TextView;
import java.io.IOException;

/** Shows the camera's picture, and below it what the model sees there. */
public final class MainActivity extends Activity implements TextureView.SurfaceTextureListener, BackCamera.Listener {
  private final HandlerThread thread = new HandlerThread("classifier");
  private Handler worker;
  private TextureView preview;
  private TextView label;
  private BackCamera camera;
  private boolean isResumed;
  private volatile int displayDegrees;
  /** These two belong to the worker. */
  private Classifier classifier;
  private boolean hasFailed;

  @Override
  protected void onCreate(Bundle state) {
    super.onCreate(state);
    preview = new TextureView(this);
    preview.setSurfaceTextureListener(this);
    label = new TextView(this);
    label.setTextSize(24);
    label.setGravity(Gravity.CENTER);
    LinearLayout column = new LinearLayout(this);
    column.setOrientation(LinearLayout.VERTICAL);
    column.setGravity(Gravity.CENTER);
    int width = getResources().getDisplayMetrics().widthPixels;
    column.addView(preview, width, width * BackCamera.WIDTH / BackCamera.HEIGHT);
    column.addView(label);
    setContentView(column);
    thread.start();
    worker = new Handler(thread.getLooper());
    if (!mayUseCamera()) requestPermissions(new String[] {Manifest.permission.CAMERA}, 0);
  }

  @Override
  protected void onResume() {
    super.onResume();
    isResumed = true;
    startCamera();
  }

  @Override
  protected void onPause() {
    isResumed = false;
    stopCamera();
    super.onPause();
  }

  @Override
  protected void onDestroy() {
    worker.post(new Runnable() {
      @Override
      public void run() {
        if (classifier != null) classifier.close();
      }
    });
    thread.quitSafely();
    super.onDestroy();
  }

  @Override
  public void onImage(Image image, int sensorOrientation) {
    if (hasFailed) return;
    try {
      if (classifier == null) classifier = new Classifier(getAssets());
      show(classifier.classify(image, sensorOrientation - displayDegrees));
    } catch (IOException | LinnetException error) {
      hasFailed = true;
      show(error.toString());
    }
  }

  @Override
  public void onFailure(String message) {
    show(message);
  }

  @Override
  public void onSurfaceTextureAvailable(SurfaceTexture texture, int width, int height) {
    startCamera();
  }

  @Override
  public boolean onSurfaceTextureDestroyed(SurfaceTexture texture) {
    stopCamera();
    return true;
  }

  @Override
  public void onSurfaceTextureSizeChanged(SurfaceTexture texture, int width, int height) {}

  @Override
  public void onSurfaceTextureUpdated(SurfaceTexture texture) {}

  private boolean mayUseCamera() {
    return checkSelfPermission(Manifest.permission.CAMERA) == PackageManager.PERMISSION_GRANTED;
  }

  private void startCamera() {
    if (!mayUseCamera()) {
      show("This app needs the camera.");
    } else if (camera == null && isResumed && preview.isAvailable()) {
      displayDegrees = 90 * getWindowManager().getDefaultDisplay().getRotation();
      camera = new BackCamera(preview.getSurfaceTexture(), worker, this);
      camera.open(getSystemService(CameraManager.class));
    }
  }

  private void stopCamera() {
    if (camera != null) camera.close();
    camera = null;
  }

  private void show(String text) {
    runOnUiThread(new Runnable() {
      @Override
      public void run() {
        label.setText(text);
      }
    });
  }
}
