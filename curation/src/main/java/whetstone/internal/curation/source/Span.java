package whetstone.internal.curation.source;

import com.google.common.io.ByteStreams;
import java.io.IOException;
import java.io.InputStream;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.util.LineReader;
import whetstone.internal.curation.hub.HubAddress;
import whetstone.internal.curation.storage.Location;

/**
 * The bytes of a file from {@code start} up to {@code end}: what one task reads.
 *
 * @param linesBefore how many lines precede it
 */
public record Span(Location file, long start, long end, long linesBefore) implements Serializable {
  public static Span whole(Location file) {
    return new Span(file, 0, file.size(), 0);
  }

  /** Cuts plain JSONL into whole lines of about {@code bytes}. No other format can be cut. */
  public static List<Span> cut(Location named, long bytes) {
    // Executors read these, by when a branch on the hub may have moved.
    Location file = HubAddress.pinned(named);
    long size = file.size();
    if (size <= bytes || Format.of(file) != Format.JSON_LINES || Format.isCompressed(file)) {
      return List.of(whole(file));
    }
    List<Span> spans = new ArrayList<>();
    try (FSDataInputStream in = file.open()) {
      for (long start = 0; start < size; ) {
        long end = Math.min(size, start + bytes);
        in.seek(end);
        // A line that runs on past the limit is cut, and refused when it is read.
        end += new LineReader(in).readLine(new Text(), 0, Records.LARGEST_ROW + 1);
        spans.add(new Span(file, start, end, 0));
        start = end;
      }
    } catch (IOException e) {
      throw Records.unreadable(file, e);
    }
    return spans;
  }

  public Span after(long lines) {
    return new Span(file, start, end, lines);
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
