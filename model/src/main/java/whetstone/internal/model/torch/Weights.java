package whetstone.internal.model.torch;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Collections;
import java.util.LinkedHashMap;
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
  private static final int PIECE_BYTES = 8 << 20;
  private static final Pattern STACKED = Pattern.compile("\\.[qkv]_proj\\.");

  private final Script script;
  private final Value dictionary;
  private final Map<String, long[]> shapes;
  private final Map<String, Rows> places = new LinkedHashMap<>();

  /** Where a named tensor lies in the script's dictionary. */
  private record Rows(String tensor, long first, long count, long width) {}

  private interface Piece {
    void transfer(long firstRow, long rows, ByteBuffer bytes) throws IOException;
  }

  /** Takes over a dictionary that has at least these tensors. */
  public Weights(Script script, Value dictionary, Map<String, long[]> shapes) {
    this.script = script;
    this.dictionary = dictionary;
    this.shapes = Collections.unmodifiableMap(shapes);
    Map<String, Long> heights = new LinkedHashMap<>();
    shapes.forEach(
        (name, shape) -> {
          String tensor = STACKED.matcher(name).replaceFirst(".qkv_proj.");
          long first = heights.merge(tensor, shape[0], Long::sum) - shape[0];
          places.put(
              name, new Rows(tensor, first, shape[0], Safetensors.elements(shape) / shape[0]));
        });
  }

  /** Zeros of {@code type}, except that the weights of norms are always in float32. */
  public static Weights zeros(Script script, Map<String, long[]> shapes, DType type) {
    Weights weights = new Weights(script, script.call("new_weights"), shapes);
    Map<String, long[]> stacked = new LinkedHashMap<>();
    shapes.forEach(
        (name, shape) -> {
          Rows rows = weights.place(name);
          long[] whole = shape.clone();
          whole[0] += rows.first;
          stacked.put(rows.tensor, whole);
        });
    return weights.orClose(
        () ->
            stacked.forEach(
                (tensor, shape) -> {
                  DType its = tensor.endsWith("norm.weight") ? DType.FLOAT32 : type;
                  script.run(
                      "allocate", weights, tensor, shape, its.scalarType(), HostTensor.PLACEHOLDER);
                }));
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

  public Value dictionary() {
    return dictionary;
  }

  public Map<String, long[]> shapes() {
    return shapes;
  }

  /** Fills the tensors that {@code stored} names, converting them from the type in their file. */
  public void load(Map<String, Safetensors.Stored> stored) {
    ByteBuffer buffer = buffer();
    stored.forEach(
        (name, from) -> {
          Rows place = place(name);
          try (FileChannel file = FileChannel.open(from.file())) {
            inPieces(
                place,
                from.type(),
                buffer,
                (first, rows, bytes) -> {
                  from.read(file, first * place.width, bytes);
                  script.run(
                      "read_rows",
                      this,
                      place.tensor,
                      place.first + first,
                      rows,
                      from.type().scalarType(),
                      bytes);
                });
          } catch (IOException e) {
            throw new UncheckedIOException(e);
          }
        });
  }

  /**
   * Gives a file's writer each tensor in {@code type}, with its adapter merged in if it has one.
   */
  public Safetensors.Source source(DType type) {
    ByteBuffer buffer = buffer();
    return (name, out) -> {
      Rows place = place(name);
      inPieces(
          place,
          type,
          buffer,
          (first, rows, bytes) -> {
            script.run(
                "write_rows",
                this,
                place.tensor,
                place.first + first,
                rows,
                type.scalarType(),
                bytes);
            out.write(bytes);
          });
    };
  }

  private ByteBuffer buffer() {
    long size = 0;
    for (Rows rows : places.values()) {
      long row = rows.width * Float.BYTES;
      size = Math.max(size, Math.max(row, Math.min(PIECE_BYTES, rows.count * row)));
    }
    return ByteBuffer.allocateDirect(Math.toIntExact(size));
  }

  private static void inPieces(Rows place, DType type, ByteBuffer buffer, Piece piece)
      throws IOException {
    long rowBytes = place.width * type.bytes();
    long most = buffer.capacity() / rowBytes;
    for (long first = 0; first < place.count; first += most) {
      long rows = Math.min(most, place.count - first);
      piece.transfer(first, rows, buffer.slice(0, (int) (rows * rowBytes)));
    }
  }

  public void set(String name, float[] values) {
    Rows place = place(name);
    script.run(
        "assign",
        this,
        place.tensor,
        place.first,
        new HostTensor(values, requireNonNull(shapes.get(name))));
  }

  public float[] get(String name) {
    Rows place = place(name);
    try (Value rows = script.call("rows_of", this, place.tensor, place.first, place.count)) {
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

  private Rows place(String name) {
    return requireNonNull(places.get(name), name);
  }

  @Override
  public void close() {
    dictionary.close();
  }
}
