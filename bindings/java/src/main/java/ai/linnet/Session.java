package ai.linnet;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;

/** Runs a model. Calls from several threads take turns. linnet.h states the contract of each. */
public final class Session implements AutoCloseable {
  /** In the order of linnet_limit. */
  public enum Limit { MEMORY, NODES, NESTING, LOOP_TRIPS, MILLISECONDS }

  /** The default is one thread, on the default provider. */
  public static final class Options {
    int threads = 1;
    boolean bigCores, float16Arithmetic;
    boolean verifyChecksum = true;
    Long seed;
    String provider;
    final long[] limits = new long[Limit.values().length];

    /** 0 stands for the default. */
    public Options limit(Limit limit, long value) {
      if (value < 0) throw new IllegalArgumentException("the limit is negative");
      limits[limit.ordinal()] = value;
      return this;
    }

    /** 0 means one for each CPU. */
    public Options threads(int count) {
      threads = count;
      return this;
    }

    public Options bigCores(boolean enabled) {
      bigCores = enabled;
      return this;
    }

    public Options float16Arithmetic(boolean enabled) {
      float16Arithmetic = enabled;
      return this;
    }

    /** Makes random operators repeat their numbers. */
    public Options seed(long value) {
      seed = value;
      return this;
    }

    /** False is for a large file that the app has verified before. */
    public Options verifyChecksum(boolean enabled) {
      verifyChecksum = enabled;
      return this;
    }

    /** "native", "xnnpack" or "reference". */
    public Options provider(String name) {
      provider = name;
      return this;
    }

    /** The caller frees them. */
    long toNative() {
      return Native.createOptions(threads, bigCores, float16Arithmetic,
          provider == null ? null : Native.bytes(provider), limits, verifyChecksum, seed != null,
          seed == null ? 0 : seed);
    }
  }

  private enum Work { PREPARE, PREPARE_AND_LOCK, RUN, RUN_INTERRUPTIBLY }

  private static final long NANOSECONDS_BETWEEN_CANCELS = 1_000_000;

  private final Model model;
  private long handle;
  /** Keeps close and cancel apart, since cancel cannot wait for its turn. */
  private final Object closing = new Object();
  private volatile boolean isClosed, isRunning;
  /** Native code holds their addresses, so they must not be collected. */
  private final LentBuffer[] inputs, outputs;

  public Session(Model model) { this(model, new Options()); }

  public Session(Model model, Options options) {
    this.model = model;
    inputs = new LentBuffer[model.allInputs.size()];
    outputs = new LentBuffer[model.outputs().size()];
    long nativeOptions = options.toNative();
    try {
      handle = model.createSession(nativeOptions);
    } finally {
      Native.freeOptions(nativeOptions);
    }
  }

  /**
   * Each run reads the tensor's buffer: in place, if it has the machine's byte order. Text and lists are copied now.
   */
  public synchronized void setInput(String name, Tensor tensor) {
    int index = indexOf("input", model.allInputs, name);
    inputs[index] = setTensor(Native.INPUT, index, tensor);
  }

  /**
   * Converts a camera's frame into an input.
   *
   * @return the way back from places in the input to those in the frame, for android.graphics.Matrix.setValues
   */
  public synchronized float[] setInput(String name, Frame frame, Frame.Options options) {
    int index = indexOf("input", model.allInputs, name);
    frame.checkPlanes();
    float[] toFrame = Native.setFrame(
        open(), index, frame.planes, frame.numbers, options.numbers(frame.validPart), options.normalisation);
    inputs[index] = null;
    return toFrame;
  }

  /** Gives an input its default again. */
  public synchronized void useDefault(String name) {
    int index = indexOf("input", model.allInputs, name);
    Native.useDefault(open(), index);
    inputs[index] = null;
  }

  /** Has each run write the output into the remaining bytes of a direct buffer, in its byte order. Null ends that. */
  public synchronized void setOutput(String name, ByteBuffer buffer) {
    int index = indexOf("output", model.outputs(), name);
    if (buffer != null && buffer.isReadOnly()) throw new IllegalArgumentException("the buffer is read-only");
    LentBuffer lent = buffer == null ? null : new LentBuffer(Native.direct(buffer), model.outputs().get(index).type());
    Native.setOutput(open(), index, lent == null ? null : lent.nativeBytes);
    outputs[index] = lent;
  }

  /** If the system refuses the lock, this throws with the status OUT_OF_MEMORY, and the session stays usable. */
  public void prepare(boolean lockMemory) { perform(lockMemory ? Work.PREPARE_AND_LOCK : Work.PREPARE); }

  public synchronized void run() {
    perform(Work.RUN);
    copyOutputs();
  }

  /** Sets those inputs, runs, and gives a copy of each output by its name. */
  public synchronized Map<String, Tensor> run(Map<String, Tensor> inputs) {
    for (Map.Entry<String, Tensor> input : inputs.entrySet()) setInput(input.getKey(), input.getValue());
    run();
    Map<String, Tensor> copies = new LinkedHashMap<>();
    for (int i = 0; i < outputs.length; ++i)
      copies.put(model.outputs().get(i).name(), Native.getTensor(open(), Native.OUTPUT, i));
    return copies;
  }

  /** A run that stops when its thread is interrupted, as by Future.cancel or within Kotlin's runInterruptible. */
  public synchronized void runInterruptibly() throws InterruptedException {
    if (Thread.interrupted()) throw new InterruptedException("the run was interrupted");
    try {
      perform(Work.RUN_INTERRUPTIBLY);
    } catch (LinnetException error) {
      if (error.status() != LinnetException.Status.CANCELLED || !Thread.interrupted()) throw error;
      throw new InterruptedException("the run was interrupted");
    }
    copyOutputs();
  }

  /** From another thread: makes the run that is under way throw. */
  public void cancel() {
    synchronized (closing) { Native.cancel(handle); }
  }

  /** A copy of an output of the latest run. */
  public synchronized Tensor output(String name) {
    return Native.getTensor(open(), Native.OUTPUT, indexOf("output", model.outputs(), name));
  }

  /** A copy of one tensor of the state. */
  public synchronized Tensor state(String name) {
    return Native.getTensor(open(), Native.STATE, indexOf("state", model.state(), name));
  }

  public synchronized void setState(String name, Tensor tensor) {
    setTensor(Native.STATE, indexOf("state", model.state(), name), tensor);
  }

  public synchronized void resetState() { Native.resetState(open()); }

  /** Rewinds a decoder to its first `length` tokens, without a copy. */
  public synchronized void truncate(int length) {
    if (length < 0) throw new IllegalArgumentException("the length is negative");
    Native.truncate(open(), length);
  }

  /** Frees the plans and the scratch memory, as onTrimMemory asks. */
  public synchronized void trim() { Native.trim(open()); }

  /** From any thread. A run that is under way stops, and throws IllegalStateException. */
  @Override
  public void close() {
    isClosed = true;
    // A run that is only about to begin would miss a single request.
    for (; isRunning; LockSupport.parkNanos(NANOSECONDS_BETWEEN_CANCELS)) cancel();
    free();
  }

  private synchronized void free() {
    synchronized (closing) {
      Native.freeSession(handle);
      handle = 0;
    }
  }

  /** Gives what must be kept alive, if anything. */
  private LentBuffer setTensor(int role, int index, Tensor tensor) {
    if (!tensor.type.isNumber()) {
      Native.setTextOrList(open(), role, index, tensor.toNative());
      return null;
    }
    LentBuffer lent = tensor.lend();
    Native.setTensor(open(), role, index, tensor.type.number, tensor.shape, lent.nativeBytes);
    return lent;
  }

  private synchronized void perform(Work work) {
    // This comes before the look at isClosed, so that either close sees the run, or the run sees close.
    isRunning = true;
    try {
      long session = open();
      for (LentBuffer input : inputs) {
        if (input != null) input.copyIn();
      }
      if (work == Work.RUN) {
        Native.run(session);
      } else if (work == Work.RUN_INTERRUPTIBLY) {
        Native.runInterruptibly(session);
      } else {
        Native.prepare(session, work == Work.PREPARE_AND_LOCK);
      }
    } catch (LinnetException error) {
      if (isClosed) throw new IllegalStateException("this session was closed during the run", error);
      throw error;
    } finally {
      isRunning = false;
    }
  }

  private void copyOutputs() {
    for (int i = 0; i < outputs.length; ++i) {
      if (outputs[i] != null && outputs[i].isCopy()) outputs[i].copyOut(Native.outputSize(handle, i));
    }
  }

  private long open() {
    if (isClosed) throw new IllegalStateException("this session is closed");
    return handle;
  }

  private static int indexOf(String role, List<ValueInfo> values, String name) {
    for (int i = 0; i < values.size(); ++i) {
      if (values.get(i).name().equals(name) || name.equals(values.get(i).alias())) return i;
    }
    List<String> names = new ArrayList<>();
    for (ValueInfo value : values) names.add(value.name());
    throw new IllegalArgumentException("the model has no " + role + " \"" + name + "\"; it has " + names);
  }
}
