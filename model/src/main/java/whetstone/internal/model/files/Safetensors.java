package whetstone.internal.model.files;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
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
import java.util.function.Function;
import whetstone.internal.model.ModelException;

/** The safetensors format: an 8-byte length, a JSON header of that length, then the tensors. */
public final class Safetensors {
  private static final long LARGEST_HEADER = 100_000_000;

  /** libtorch's number for each scalar type that widens to float32. */
  private static final Map<String, Integer> SCALAR_TYPES = Map.of("F16", 5, "F32", 6, "BF16", 15);

  private Safetensors() {}

  /** Where one tensor's bytes lie. */
  @SuppressWarnings("ArrayRecordComponent") // Never compared or changed.
  public record Stored(Path file, int scalarType, long[] shape, long offset, long length) {
    public ByteBuffer map() throws IOException {
      try (FileChannel channel = FileChannel.open(file)) {
        return channel.map(FileChannel.MapMode.READ_ONLY, offset, length);
      }
    }
  }

  /** Finds each of {@code expected} in the files, and checks its shape. Reads only headers. */
  public static Map<String, Stored> locate(List<Path> files, Map<String, long[]> expected)
      throws IOException {
    Map<String, Stored> found = new LinkedHashMap<>();
    for (Path file : files) {
      try (InputStream in = Files.newInputStream(file)) {
        long size = Files.size(file);
        long length =
            size < 8
                ? -1
                : ByteBuffer.wrap(in.readNBytes(8)).order(ByteOrder.LITTLE_ENDIAN).getLong();
        if (length < 0 || length > Math.min(LARGEST_HEADER, size - 8)) {
          throw damaged(file);
        }
        JsonNode header = ModelFiles.JSON.readTree(in.readNBytes((int) length));
        expected.forEach(
            (name, shape) -> {
              if (header.has(name)) {
                found.put(name, stored(file, name, shape, header.get(name), 8 + length, size));
              }
            });
      } catch (JsonProcessingException e) {
        throw new ModelException(file + " is not a safetensors file.", e);
      }
    }
    for (String name : expected.keySet()) {
      if (!found.containsKey(name)) {
        throw new ModelException("%s has no weight %s.".formatted(files.get(0).getParent(), name));
      }
    }
    return found;
  }

  private static Stored stored(
      Path file, String name, long[] shape, JsonNode entry, long data, long size) {
    Integer scalarType = SCALAR_TYPES.get(entry.path("dtype").asText());
    long[] actual = ModelFiles.JSON.convertValue(entry.path("shape"), long[].class);
    if (scalarType == null || !Arrays.equals(actual, shape)) {
      throw new ModelException(
          "%s in %s is %s %s, but config.json calls for F32, F16 or BF16 %s."
              .formatted(
                  name,
                  file,
                  entry.path("dtype").asText(),
                  Arrays.toString(actual),
                  Arrays.toString(shape)));
    }
    long start = data + entry.path("data_offsets").path(0).asLong();
    long end = data + entry.path("data_offsets").path(1).asLong();
    if (start < data || end < start || end > size) {
      throw damaged(file);
    }
    if (elements(shape) * Float.BYTES > Integer.MAX_VALUE) {
      throw new ModelException(
          "%s in %s is over 2 GiB in float32, the limit for one weight.".formatted(name, file));
    }
    return new Stored(file, scalarType, shape, start, end - start);
  }

  private static ModelException damaged(Path file) {
    return new ModelException(file + " is cut short or is not a safetensors file. Fetch it again.");
  }

  /** Writes float32 tensors; {@code bytes} gives each one's little-endian bytes in turn. */
  public static void write(
      Path file, Map<String, long[]> shapes, Function<String, ByteBuffer> bytes)
      throws IOException {
    ObjectNode header = ModelFiles.JSON.createObjectNode();
    header.putObject("__metadata__").put("format", "pt");
    long offset = 0;
    for (Map.Entry<String, long[]> tensor : shapes.entrySet()) {
      long end = offset + elements(tensor.getValue()) * Float.BYTES;
      ObjectNode entry = header.putObject(tensor.getKey()).put("dtype", "F32");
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
        writeFully(out, bytes.apply(name));
      }
    }
  }

  private static void writeFully(FileChannel out, ByteBuffer bytes) throws IOException {
    while (bytes.hasRemaining()) {
      out.write(bytes);
    }
  }

  static long elements(long[] shape) {
    return Arrays.stream(shape).reduce(1, Math::multiplyExact);
  }
}
