package com.example.classify;

import android.graphics.ImageFormat;
import android.graphics.SurfaceTexture;
import android.hardware.camera2.CameraAccessException;
import android.hardware.camera2.CameraCaptureSession;
import android.hardware.camera2.CameraCharacteristics;
import android.hardware.camera2.CameraDevice;
import android.hardware.camera2.CameraManager;
import android.hardware.camera2.CaptureRequest;
import android.media.Image;
import android.media.ImageReader;
import android.os.Handler;
import android.view.Surface;
import java.util.Arrays;

/** Shows the back camera on a texture, and hands its latest frame to a worker thread. It belongs to the main thread. */
final class BackCamera extends CameraDevice.StateCallback implements ImageReader.OnImageAvailableListener {
  interface Listener {
    /** On the worker. The image is closed afterwards. */
    void onImage(Image image, int sensorOrientation);

    void onFailure(String message);
  }

  static final int WIDTH = 640, HEIGHT = 480;
  /** acquireLatestImage needs two to drop the older frames. */
  private static final int MAX_IMAGES = 2;

  private final ImageReader reader = ImageReader.newInstance(WIDTH, HEIGHT, ImageFormat.YUV_420_888, MAX_IMAGES);
  private final Surface preview;
  private final Handler worker;
  private final Listener listener;
  private volatile int sensorOrientation;
  private volatile boolean isClosed;
  private CameraDevice device;

  BackCamera(SurfaceTexture texture, Handler worker, Listener listener) {
    texture.setDefaultBufferSize(WIDTH, HEIGHT);
    preview = new Surface(texture);
    this.worker = worker;
    this.listener = listener;
    reader.setOnImageAvailableListener(this, worker);
  }

  void open(CameraManager cameras) {
    try {
      for (String id : cameras.getCameraIdList()) {
        CameraCharacteristics camera = cameras.getCameraCharacteristics(id);
        if (camera.get(CameraCharacteristics.LENS_FACING) != CameraCharacteristics.LENS_FACING_BACK) continue;
        sensorOrientation = camera.get(CameraCharacteristics.SENSOR_ORIENTATION);
        cameras.openCamera(id, this, null);
        return;
      }
      listener.onFailure("This device has no back camera.");
    } catch (CameraAccessException | SecurityException error) {
      listener.onFailure(error.toString());
    }
  }

  void close() {
    isClosed = true;
    if (device != null) device.close();
    preview.release();
    // Closing frees the images, so it waits for its turn on the thread that reads them.
    worker.post(new Runnable() {
      @Override
      public void run() {
        reader.close();
      }
    });
  }

  @Override
  public void onOpened(CameraDevice opened) {
    device = opened;
    if (isClosed) {
      device.close();
      return;
    }
    try {
      device.createCaptureSession(Arrays.asList(preview, reader.getSurface()), new Streamer(), null);
    } catch (CameraAccessException error) {
      listener.onFailure(error.toString());
    }
  }

  @Override
  public void onDisconnected(CameraDevice lost) {
    lost.close();
    listener.onFailure("Another app has taken the camera.");
  }

  @Override
  public void onError(CameraDevice failed, int error) {
    failed.close();
    listener.onFailure("The camera failed with error " + error + ".");
  }

  @Override
  public void onImageAvailable(ImageReader source) {
    try (Image image = isClosed ? null : source.acquireLatestImage()) {
      if (image != null) listener.onImage(image, sensorOrientation);
    }
  }

  private final class Streamer extends CameraCaptureSession.StateCallback {
    @Override
    public void onConfigured(CameraCaptureSession session) {
      if (isClosed) return;
      try {
        CaptureRequest.Builder request = device.createCaptureRequest(CameraDevice.TEMPLATE_PREVIEW);
        request.addTarget(preview);
        request.addTarget(reader.getSurface());
        session.setRepeatingRequest(request.build(), null, null);
      } catch (CameraAccessException | IllegalStateException error) {
        listener.onFailure(error.toString());
      }
    }

    @Override
    public void onConfigureFailed(CameraCaptureSession session) {
      listener.onFailure("The camera gives no frames of " + WIDTH + "x" + HEIGHT + ".");
    }
  }
}
