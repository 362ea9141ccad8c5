package whetstone.internal.verify.code;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.LittleEndianDataInputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.util.Base64;
import java.util.Optional;
import java.util.zip.InflaterInputStream;

/**
 * Unpacks LiveCodeBench's private tests, which are JSON text that was pickled, compressed with zlib
 * and written in Base64. Only a pickle of one string is read, so nothing in it is ever run.
 */
final class PackedTests {
  static final String FIELD = "private_test_cases";

  // The opcodes, as Python's pickle module names them.
  private static final int PROTO = 0x80;
  private static final int FRAME = 0x95;
  private static final int SHORT_BINUNICODE = 0x8c;
  private static final int BINUNICODE = 'X';

  private PackedTests() {}

  /** Returns the JSON text, or nothing if it is damaged, too long or packed in another way. */
  static Optional<String> unpack(String packed) {
    try (LittleEndianDataInputStream in =
        new LittleEndianDataInputStream(
            new InflaterInputStream(
                new ByteArrayInputStream(Base64.getDecoder().decode(packed.strip()))))) {
      int opcode = in.readUnsignedByte();
      while (opcode == PROTO || opcode == FRAME) {
        in.skipNBytes(opcode == PROTO ? 1 : Long.BYTES);
        opcode = in.readUnsignedByte();
      }
      int length =
          switch (opcode) {
            case SHORT_BINUNICODE -> in.readUnsignedByte();
            case BINUNICODE -> in.readInt();
            default -> -1;
          };
      if (length < 0 || length > TestSuite.MAX_LENGTH) {
        return Optional.empty();
      }
      byte[] text = in.readNBytes(length);
      return text.length == length ? Optional.of(new String(text, UTF_8)) : Optional.empty();
    } catch (IOException | IllegalArgumentException e) {
      return Optional.empty();
    }
  }
}
