package whetstone.internal.curation.source;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.google.common.base.Utf8;
import java.io.IOException;
import java.io.InputStream;
import java.util.regex.Pattern;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.util.LineReader;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;

/**
 * Reads one JSON object from each line. Lines are split as bytes, so a bad byte spoils only one.
 */
final class JsonLinesReader extends RecordReader {
  private static final Pattern DOCUMENT =
      Pattern.compile("\\s*+(?:\\[\\s*+[{\\[\\]]|\\{\\R\\h++\")");

  private final LineReader lines;
  private final Text bytes = new Text();
  private long number;

  JsonLinesReader(Location file, InputStream in, long linesBefore) {
    super(file);
    lines = new LineReader(in);
    closer.register(lines);
    number = linesBefore;
  }

  /** Returns whether a file that starts so is an array or an indented object, whatever its name. */
  static boolean isDocument(String start) {
    return DOCUMENT.matcher(start).lookingAt();
  }

  @Override
  @Nullable RawRecord read() throws IOException {
    while (lines.readLine(bytes) > 0) {
      number++;
      String line = new String(bytes.getBytes(), 0, bytes.getLength(), UTF_8);
      if (!Utf8.isWellFormed(bytes.getBytes(), 0, bytes.getLength())) {
        return RawRecord.broken(number, "it is not UTF-8", line);
      }
      // Files that were joined have a byte-order mark where each began.
      line = line.startsWith("\uFEFF") ? line.substring(1) : line;
      if (number == 1 && line.startsWith("[")) {
        return RawRecord.broken(
            number, "it starts a JSON array, which belongs in a .json file", line);
      }
      if (!line.isBlank()) {
        try {
          return RawRecord.of(number, Json.parse(line));
        } catch (JsonProcessingException e) {
          return RawRecord.broken(number, e.getOriginalMessage(), line);
        }
      }
    }
    return null;
  }
}
