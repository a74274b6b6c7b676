package com.example.classify;

import ai.linnet.Assets;
import ai.linnet.Frame;
import ai.linnet.Frames;
import ai.linnet.Model;
import ai.linnet.Session;
import android.content.res.AssetManager;
import android.media.Image;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** Names what an image shows, with an ImageNet model in the assets classifier.lnt and labels.txt. */
public final class Classifier implements AutoCloseable {
  private final List<String> labels = new ArrayList<>();
  private final Session session;
  private final String input, output;
  private final Frame.Options options =
      new Frame.Options().normalise(0, 123.675f, 58.395f).normalise(1, 116.28f, 57.12f).normalise(2, 103.53f, 57.375f);

  public Classifier(AssetManager assets) throws IOException {
    try (BufferedReader lines =
             new BufferedReader(new InputStreamReader(assets.open("labels.txt"), StandardCharsets.UTF_8))) {
      for (String line; (line = lines.readLine()) != null;) labels.add(line);
    }
    try (Model model = Assets.loadModel(assets, "classifier.lnt")) {
      input = model.inputs().get(0).name();
      output = model.outputs().get(0).name();
      session = new Session(model, new Session.Options().threads(2).bigCores(true));
    }
    options.fit = Frame.Fit.COVER;
  }

  /** Turning the image clockwise by `rotation` degrees makes it upright. */
  public String classify(Image image, int rotation) {
    options.rotation = rotation;
    session.setInput(input, Frames.of(image), options);
    session.run();
    float[] scores = session.output(output).floats();
    int best = 0;
    for (int i = 1; i < scores.length; ++i) {
      if (scores[i] > scores[best]) best = i;
    }
    return best < labels.size() ? labels.get(best) : "class " + best;
  }

  @Override
  public void close() {
    session.close();
  }
}
