package whetstone.internal.model.torch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import whetstone.internal.model.files.DType;
import whetstone.internal.model.files.Safetensors;

class WeightsTest {
  @TempDir Path folder;

  /** It is read as bfloat16 and written as float32, and has a 1 at the start of a few rows. */
  @Test
  void aTensorOfOverTwoGibibytesInFloat32IsReadAndWrittenInPieces() throws IOException {
    long[] shape = {152_064, 3584};
    List<Long> marked = List.of(0L, 1169L, 1170L, 149_797L, 152_063L);
    Path file = folder.resolve("tensor");
    try (RandomAccessFile out = new RandomAccessFile(file.toFile(), "rw")) {
      out.setLength(2 * shape[0] * shape[1]);
      for (long row : marked) {
        out.seek(2 * row * shape[1]);
        out.write(new byte[] {(byte) 0x80, 0x3f});
      }
    }
    Map<Long, Float> found = new HashMap<>();
    long[] rows = {0};
    try (Weights weights =
        Weights.zeros(
            new Script(Map.of(), List.of("weights"), -1), Map.of("big", shape), DType.BFLOAT16)) {
      weights.load(Map.of("big", new Safetensors.TensorLocation(file, DType.BFLOAT16, shape, 0)));
      weights
          .source(DType.FLOAT32)
          .write(
              "big",
              bytes -> {
                assertThat(bytes.remaining()).isLessThanOrEqualTo(8 << 20);
                for (int at = 0; at < bytes.remaining(); at += 4 * (int) shape[1], rows[0]++) {
                  float first = bytes.order(ByteOrder.LITTLE_ENDIAN).getFloat(at);
                  if (first != 0) {
                    found.put(rows[0], first);
                  }
                }
              });
    }
    assertThat(rows[0]).isEqualTo(shape[0]);
    assertThat(found).containsOnlyKeys(marked);
    assertThat(found.values()).containsOnly(1f);
  }
}
