package whetstone.internal.curation.source;

import com.google.common.io.ByteStreams;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.util.LineReader;
import whetstone.internal.storage.fs.Location;
import whetstone.internal.storage.hub.HubAddress;

/**
 * A byte range of a file, from {@code start} up to {@code end}, that one task reads.
 *
 * @param linesBefore how many lines precede it
 */
public record FileSplit(Location file, long start, long end, long linesBefore)
    implements Serializable {
  public static FileSplit whole(Location file) {
    return new FileSplit(file, 0, file.size(), 0);
  }

  /** Cuts plain JSONL into whole lines of about {@code bytes}. No other format can be cut. */
  public static List<FileSplit> cut(Location named, long bytes) {
    // The commit is pinned, since a hub branch may move before the executors read it.
    Location file = HubAddress.pinned(named);
    long size = file.size();
    if (size <= bytes || !isPlainLines(file)) {
      return List.of(whole(file));
    }
    List<FileSplit> splits = new ArrayList<>();
    try (FSDataInputStream in = file.open()) {
      for (long start = 0; start < size; ) {
        long end = Math.min(size, start + bytes);
        in.seek(end);
        // A line that runs on past the limit is cut, and refused when it is read.
        end += new LineReader(in).readLine(new Text(), 0, RecordReader.MAX_ROW_BYTES + 1);
        splits.add(new FileSplit(file, start, end, 0));
        start = end;
      }
    } catch (IOException e) {
      throw RecordReader.unreadable(file, e);
    }
    return splits;
  }

  /** Returns whether the file is uncompressed UTF-8 with a JSON value on each line. */
  static boolean isPlainLines(Location file) {
    if (FileFormat.of(file) != FileFormat.JSON_LINES || FileFormat.isCompressed(file)) {
      return false;
    }
    try (BufferedInputStream in = new BufferedInputStream(file.open())) {
      String raw = TextStreams.peek(in);
      boolean utf16 = raw.startsWith("\u00ff\u00fe") || raw.startsWith("\u00fe\u00ff");
      return !utf16
          && !JsonLinesReader.isDocument(
              TextStreams.peek(new BufferedInputStream(TextStreams.utf8(in))));
    } catch (IOException e) {
      throw RecordReader.unreadable(file, e);
    }
  }

  public FileSplit after(long lines) {
    return new FileSplit(file, start, end, lines);
  }

  public long countLines() throws IOException {
    try (LineReader lines = new LineReader(open())) {
      long count = 0;
      for (Text unused = new Text(); lines.readLine(unused, 0) > 0; ) {
        count++;
      }
      return count;
    }
  }

  InputStream open() throws IOException {
    FSDataInputStream in = file.open();
    in.seek(start);
    return ByteStreams.limit(in, end - start);
  }
}
