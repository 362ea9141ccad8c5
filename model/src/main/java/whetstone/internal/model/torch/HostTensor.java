package whetstone.internal.model.torch;

import ai.djl.ndarray.types.Shape;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.engine.PtNDManager;
import java.lang.reflect.Array;

/**
 * A Java array that is passed to a {@link Script}'s method as a tensor on its device. The tensor is
 * valid only during the call, so a method that keeps the numbers must copy them.
 *
 * @param numbers an array of ints, longs, floats or doubles
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
public record HostTensor(Object numbers, long... shape) {
  /** For a method that only needs to know the device, or that will not look at the argument. */
  public static final HostTensor PLACEHOLDER = vector(new int[1]);

  public static HostTensor vector(Object numbers) {
    return new HostTensor(numbers, Array.getLength(numbers));
  }

  /** The argument {@code starts} of the script's {@code attend_sequences}. */
  public static HostTensor starts(long[] queries, long[] keys) {
    int columns = queries.length + 1;
    int[] starts = new int[2 * columns];
    for (int index = 0; index < queries.length; index++) {
      starts[index + 1] = Math.toIntExact(starts[index] + queries[index]);
      starts[columns + index + 1] = Math.toIntExact(starts[columns + index] + keys[index]);
    }
    return new HostTensor(starts, 2, columns);
  }

  PtNDArray copyTo(PtNDManager device) {
    Shape size = new Shape(shape);

    if (numbers instanceof int[] ints) {
      return (PtNDArray) device.create(ints, size);
    } else if (numbers instanceof long[] longs) {
      return (PtNDArray) device.create(longs, size);
    } else if (numbers instanceof float[] floats) {
      return (PtNDArray) device.create(floats, size);
    }
    return (PtNDArray) device.create((double[]) numbers, size);
  }
}
