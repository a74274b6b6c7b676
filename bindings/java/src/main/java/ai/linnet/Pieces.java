package ai.linnet;

import java.util.Iterator;
import java.util.NoSuchElementException;
import java.util.function.Function;
import java.util.function.Supplier;

/** The pieces of one answer, which can be read once. `hasNext` runs the model until there is more text. */
public final class Pieces<T> implements Iterator<T>, Iterable<T> {
  /** Gives null at the end. */
  private final Supplier<Segment> source;
  private final Function<Segment, T> view;
  private Segment ready;
  private boolean hasEnded;

  Pieces(Supplier<Segment> source, Function<Segment, T> view) {
    this.source = source;
    this.view = view;
  }

  @Override
  public boolean hasNext() {
    if (ready == null && !hasEnded) {
      // A failure ends the answer too.
      hasEnded = true;
      ready = source.get();
      hasEnded = ready == null;
    }
    return ready != null;
  }

  @Override
  public T next() {
    if (!hasNext()) throw new NoSuchElementException("the answer has ended");
    Segment piece = ready;
    ready = null;
    return view.apply(piece);
  }

  @Override
  public Iterator<T> iterator() {
    return this;
  }
}
