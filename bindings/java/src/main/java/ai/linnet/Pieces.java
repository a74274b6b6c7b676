package ai.linnet;

import java.util.Iterator;
import java.util.NoSuchElementException;

/** The pieces of one answer, which can be read once. `hasNext` runs the model until there is more text. */
public final class Pieces<T> implements Iterator<T>, Iterable<T> {
  interface Source<T> {
    /** Null at the end. */
    T read();
  }

  private final Source<T> source;
  private T ready;
  private boolean hasEnded;

  Pieces(Source<T> source) { this.source = source; }

  @Override
  public boolean hasNext() {
    if (ready == null && !hasEnded) {
      // A failure ends the answer too.
      hasEnded = true;
      ready = source.read();
      hasEnded = ready == null;
    }
    return ready != null;
  }

  @Override
  public T next() {
    if (!hasNext()) throw new NoSuchElementException("the answer has ended");
    T piece = ready;
    ready = null;
    return piece;
  }

  @Override
  public void remove() {
    throw new UnsupportedOperationException("an answer cannot be changed");
  }

  @Override
  public Iterator<T> iterator() {
    return this;
  }
}
