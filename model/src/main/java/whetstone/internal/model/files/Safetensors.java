package whetstone.internal.model.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import whetstone.internal.model.ModelException;

/**
 * Reads and writes the safetensors format: an 8-byte length, a JSON header of that length, then the
 * tensors.
 */
public final class Safetensors {
  private static final long LARGEST_HEADER = 100_000_000;

  private Safetensors() {}

  /** Where one tensor's bytes lie. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  public record TensorLocation(Path file, DType type, long[] shape, long offset) {
    /** Fills {@code bytes} from the tensor's element {@code first} on. {@code open} is its file. */
    public void read(FileChannel open, long first, ByteBuffer bytes) throws IOException {
      long start = offset + first * type.bytes();
      while (bytes.hasRemaining()) {
        if (open.read(bytes, start + bytes.position()) < 0) {
          throw damaged(file);
        }
      }
      bytes.flip();
    }
  }

  /**
   * Gives a tensor's little-endian bytes to a file that is being written, in any number of pieces.
   */
  public interface Source {
    void write(String name, Sink out) throws IOException;
  }

  /** Takes all the bytes that remain in a buffer. */
  public interface Sink {
    void write(ByteBuffer bytes) throws IOException;
  }

  /** {@code data} is where the tensors start in a file of {@code size} bytes. */
  private record Header(JsonNode entries, long data, long size) {
    static Header of(Path file) throws IOException {
      try (InputStream in = Files.newInputStream(file)) {
        long size = Files.size(file);
        long length =
            size < 8
                ? -1
                : ByteBuffer.wrap(in.readNBytes(8)).order(ByteOrder.LITTLE_ENDIAN).getLong();
        if (length < 0 || length > Math.min(LARGEST_HEADER, size - 8)) {
          throw damaged(file);
        }
        return new Header(ModelFiles.JSON.readTree(in.readNBytes((int) length)), 8 + length, size);
      } catch (JsonProcessingException e) {
        throw new ModelException(file + " is not a safetensors file.", e);
      }
    }
  }

  static Set<String> names(Path file) throws IOException {
    Set<String> names = Sets.newLinkedHashSet(Header.of(file).entries::fieldNames);
    names.remove("__metadata__");
    return names;
  }

  /** Finds each of {@code expected} in the files, and checks its shape. Reads only headers. */
  public static Map<String, TensorLocation> locate(List<Path> files, Map<String, long[]> expected)
      throws IOException {
    Map<String, TensorLocation> found = new LinkedHashMap<>();
    for (Path file : files) {
      Header header = Header.of(file);
      expected.forEach(
          (name, shape) -> {
            if (header.entries.has(name)) {
              found.put(name, stored(file, name, shape, header));
            }
          });
    }
    for (String name : expected.keySet()) {
      if (!found.containsKey(name)) {
        throw new ModelException("%s has no weight %s.".formatted(files.get(0).getParent(), name));
      }
    }
    return found;
  }

  private static TensorLocation stored(Path file, String name, long[] shape, Header header) {
    JsonNode entry = header.entries.get(name);
    DType type = DType.ofSafetensors(entry.path("dtype").asText()).orElse(null);
    long[] actual = ModelFiles.JSON.convertValue(entry.path("shape"), long[].class);
    if (type == null || !Arrays.equals(actual, shape)) {
      throw new ModelException(
          "%s in %s is %s %s, but config.json calls for F32, F16 or BF16 %s."
              .formatted(
                  name,
                  file,
                  entry.path("dtype").asText(),
                  Arrays.toString(actual),
                  Arrays.toString(shape)));
    }
    long start = header.data + entry.path("data_offsets").path(0).asLong();
    long end = header.data + entry.path("data_offsets").path(1).asLong();
    if (start < header.data || end - start != elements(shape) * type.bytes() || end > header.size) {
      throw damaged(file);
    }
    return new TensorLocation(file, type, shape, start);
  }

  private static ModelException damaged(Path file) {
    return new ModelException(file + " is cut short or is not a safetensors file. Fetch it again.");
  }

  /** Writes a new file, whose tensors all have one type. */
  public static void write(Path file, Map<String, long[]> shapes, DType type, Source source)
      throws IOException {
    ObjectNode header = ModelFiles.JSON.createObjectNode();
    header.putObject("__metadata__").put("format", "pt");
    long offset = 0;
    for (Map.Entry<String, long[]> tensor : shapes.entrySet()) {
      long end = offset + elements(tensor.getValue()) * type.bytes();
      ObjectNode entry = header.putObject(tensor.getKey()).put("dtype", type.safetensorsName());
      entry.set("shape", ModelFiles.JSON.valueToTree(tensor.getValue()));
      entry.putArray("data_offsets").add(offset).add(end);
      offset = end;
    }
    String json = header.toString();
    byte[] aligned = (json + " ".repeat(-json.length() & 7)).getBytes(UTF_8);
    try (FileChannel out =
        FileChannel.open(file, StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE)) {
      writeFully(
          out, ByteBuffer.allocate(8).order(ByteOrder.LITTLE_ENDIAN).putLong(0, aligned.length));
      writeFully(out, ByteBuffer.wrap(aligned));
      for (String name : shapes.keySet()) {
        source.write(name, bytes -> writeFully(out, bytes));
      }
    }
  }

  private static void writeFully(FileChannel out, ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      out.write(bytes);
    }
  }

  public static long elements(long[] shape) {
    return Arrays.stream(shape).reduce(1, Math::multiplyExact);
  }
}
