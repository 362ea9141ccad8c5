package whetstone.internal.curation.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.util.Collection;
import java.util.regex.Pattern;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;

/** Reads the one data file in a zip archive. */
final class ZipRecordReader extends RecordReader {
  /** Matches hidden files, and the folder in which macOS puts attributes. */
  private static final Pattern HIDDEN = Pattern.compile("(?:^|/)[._]");

  private final Location file;
  private final ZipInputStream zip;
  private final Location entry;
  private final RecordReader records;

  ZipRecordReader(Location file, InputStream bytes, Collection<String> columns) throws IOException {
    super(file);
    this.file = file;
    // The charset is for names that are not marked as UTF-8, and it accepts any byte.
    zip = closer.register(new ZipInputStream(bytes, ISO_8859_1));
    Location first = nextDataFile();
    if (first == null) {
      throw new InputException(
          file + " is not a zip archive with a JSONL, JSON, CSV, TSV, Arrow or Excel file in it.");
    }
    if (FileFormat.of(first) == FileFormat.PARQUET || FileFormat.of(first) == FileFormat.ZIP) {
      throw unpack(first.name());
    }
    entry = first;
    records = closer.register(parse(file, first, CloseShieldInputStream.wrap(zip), columns));
  }

  private @Nullable Location nextDataFile() throws IOException {
    for (ZipEntry next = zip.getNextEntry(); next != null; next = zip.getNextEntry()) {
      Location named = new Location(next.getName());
      if (!next.isDirectory()
          && !HIDDEN.matcher(next.getName()).find()
          && FileFormat.find(named).isPresent()) {
        return named;
      }
    }
    return null;
  }

  @Override
  @Nullable RawRecord read() throws IOException {
    if (records.hasNext()) {
      return records.next();
    }
    Location second = nextDataFile();
    if (second != null) {
      throw unpack("both " + entry.name() + " and " + second.name());
    }
    return null;
  }

  @Override
  boolean mayHaveDecimalCommas() {
    return records.mayHaveDecimalCommas();
  }

  private InputException unpack(String content) {
    return new InputException(
        "%s holds %s. Unpack it, and name the files to read.".formatted(file, content));
  }
}
