package whetstone.internal.model.torch;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.Safetensors;

/**
 * Named tensors on a device: a model's weights, an adapter, or their gradients or moments.
 *
 * <p>Java knows them by their Hugging Face names. A script gets one dictionary, in which a layer's
 * q_proj, k_proj and v_proj are stacked as qkv_proj, so that they take one product. Files are read
 * and written some rows at a time, so a tensor may have any size and is never in memory twice.
 */
public final class Weights implements AutoCloseable {
  private static final int CHUNK_BYTES = 8 << 20;
  private static final Pattern STACKED = Pattern.compile("\\.[qkv]_proj\\.");

  private final Script script;
  private final ScriptValue dictionary;
  private final Map<String, long[]> shapes;
  private final Map<String, TensorSlice> slices = new LinkedHashMap<>();

  /** Where a named tensor lies in the script's dictionary. */
  private record TensorSlice(String tensor, long first, long count, long width) {}

  /** The rows that are copied at once, with their view of a buffer that all chunks share. */
  private record Chunk(long firstRow, long rows, ByteBuffer bytes) {}

  /** Takes over a dictionary that has at least these tensors. */
  public Weights(Script script, ScriptValue dictionary, Map<String, long[]> shapes) {
    this.script = script;
    this.dictionary = dictionary;
    this.shapes = Collections.unmodifiableMap(shapes);
    Map<String, Long> heights = new LinkedHashMap<>();
    shapes.forEach(
        (name, shape) -> {
          String tensor = STACKED.matcher(name).replaceFirst(".qkv_proj.");
          long first = heights.merge(tensor, shape[0], Long::sum) - shape[0];
          slices.put(
              name,
              new TensorSlice(tensor, first, shape[0], Safetensors.elements(shape) / shape[0]));
        });
  }

  /** Zeros of {@code type}, except that the weights of norms are always in float32. */
  public static Weights zeros(Script script, Map<String, long[]> shapes, DType type) {
    Weights weights = new Weights(script, script.call("new_weights"), shapes);
    Map<String, long[]> stacked = new LinkedHashMap<>();
    shapes.forEach(
        (name, shape) -> {
          TensorSlice rows = weights.slice(name);
          long[] whole = shape.clone();
          whole[0] += rows.first;
          stacked.put(rows.tensor, whole);
        });
    return weights.orClose(
        () -> stacked.forEach((tensor, shape) -> weights.allocate(tensor, shape, type)));
  }

  /** Adds a tensor of zeros to the script's dictionary. */
  void allocate(String tensor, long[] shape, DType type) {
    DType its = tensor.endsWith("norm.weight") ? DType.FLOAT32 : type;
    script.run("allocate", this, tensor, shape, its.scalarType(), HostTensor.PLACEHOLDER);
  }

  /** Runs {@code setUp} and returns these weights, or frees them if it fails. */
  public Weights orClose(Runnable setUp) {
    try {
      setUp.run();
      return this;
    } catch (RuntimeException | Error e) {
      close();
      throw e;
    }
  }

  public ScriptValue dictionary() {
    return dictionary;
  }

  public Map<String, long[]> shapes() {
    return shapes;
  }

  /** Fills the tensors that {@code stored} names, converting them from the type in their file. */
  public void load(Map<String, Safetensors.TensorLocation> stored) {
    ByteBuffer buffer = buffer();
    stored.forEach(
        (name, from) -> {
          TensorSlice slice = slice(name);
          try (FileChannel file = FileChannel.open(from.file())) {
            for (Chunk chunk : chunks(slice, from.type(), buffer)) {
              from.read(file, (chunk.firstRow - slice.first) * slice.width, chunk.bytes);
              transfer("read_rows", slice, chunk, from.type());
            }
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  /** Gives a file's writer each tensor in {@code type}, with any adapter merged in. */
  public Safetensors.Source source(DType type) {
    ByteBuffer buffer = buffer();
    return (name, out) -> {
      for (Chunk chunk : chunks(slice(name), type, buffer)) {
        transfer("write_rows", slice(name), chunk, type);
        out.write(chunk.bytes);
      }
    };
  }

  private void transfer(String method, TensorSlice slice, Chunk chunk, DType type) {
    script.run(
        method, this, slice.tensor, chunk.firstRow, chunk.rows, type.scalarType(), chunk.bytes);
  }

  private ByteBuffer buffer() {
    long size = 0;
    for (TensorSlice rows : slices.values()) {
      long row = rows.width * Float.BYTES;
      size = Math.max(size, Math.max(row, Math.min(CHUNK_BYTES, rows.count * row)));
    }
    return ByteBuffer.allocateDirect(Math.toIntExact(size));
  }

  private static List<Chunk> chunks(TensorSlice slice, DType type, ByteBuffer buffer) {
    long rowBytes = slice.width * type.bytes();
    long most = buffer.capacity() / rowBytes;
    List<Chunk> chunks = new ArrayList<>();
    for (long first = 0; first < slice.count; first += most) {
      long rows = Math.min(most, slice.count - first);
      chunks.add(new Chunk(slice.first + first, rows, buffer.slice(0, (int) (rows * rowBytes))));
    }
    return chunks;
  }

  public void set(String name, float[] values) {
    TensorSlice slice = slice(name);
    HostTensor rows = new HostTensor(values, requireNonNull(shapes.get(name)));
    script.run("assign", this, slice.tensor, slice.first, rows);
  }

  public float[] get(String name) {
    TensorSlice slice = slice(name);
    try (ScriptValue rows = script.call("rows_of", this, slice.tensor, slice.first, slice.count)) {
      return rows.floats();
    }
  }

  /** Overwrites these with the tensors of the same names in {@code source}. */
  public void copyFrom(Weights source) {
    script.run("copy_weights", this, source);
  }

  public void clear() {
    script.run("clear_weights", this);
  }

  private TensorSlice slice(String name) {
    return requireNonNull(slices.get(name), name);
  }

  @Override
  public void close() {
    dictionary.close();
  }
}
