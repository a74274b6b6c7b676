package ai.linnet;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * A caller's buffer as native code needs it, in the machine's byte order. One in the other order gets a copy, and so
 * do bools, which the kernels take only as 0 and 1.
 */
final class LentBuffer {
  /** What native code reads or writes. */
  final ByteBuffer nativeBytes;
  private final ByteBuffer callersBytes;
  private final int elementSize;

  /** Takes a view from Native.direct. */
  LentBuffer(ByteBuffer bytes, DataType type) {
    callersBytes = bytes;
    elementSize = type.size;
    boolean fits = elementSize == 1 ? type != DataType.BOOL : bytes.order() == ByteOrder.nativeOrder();
    nativeBytes = fits ? bytes : Tensor.allocate(bytes.capacity());
  }

  boolean isCopy() { return nativeBytes != callersBytes; }

  void copyIn() {
    if (isCopy()) copy(callersBytes, nativeBytes, callersBytes.capacity());
  }

  /** The bytes beyond that size stay as they are. */
  void copyOut(int size) {
    if (isCopy()) copy(nativeBytes, callersBytes, size);
  }

  /** Each buffer applies its own order. Typed views would allocate in every run. */
  private void copy(ByteBuffer from, ByteBuffer to, int size) {
    int end = size - size % elementSize;
    if (elementSize == 1) {
      for (int at = 0; at < end; ++at) to.put(at, (byte) (from.get(at) != 0 ? 1 : 0));
    } else if (elementSize == 2) {
      for (int at = 0; at < end; at += 2) to.putShort(at, from.getShort(at));
    } else if (elementSize == 4) {
      for (int at = 0; at < end; at += 4) to.putInt(at, from.getInt(at));
    } else {
      for (int at = 0; at < end; at += 8) to.putLong(at, from.getLong(at));
    }
  }
}
