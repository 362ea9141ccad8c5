package whetstone.internal.curation.source;

import com.github.luben.zstd.ZstdInputStream;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.zip.GZIPInputStream;
import org.apache.commons.compress.compressors.bzip2.BZip2CompressorInputStream;
import org.apache.commons.io.FilenameUtils;
import org.tukaani.xz.XZInputStream;
import whetstone.internal.core.InputException;
import whetstone.internal.storage.fs.Location;

/** The file formats that ingest reads, each recognised by its file extension. */
enum FileFormat {
  JSON_LINES("(jsonl|ndjson)" + FileFormat.COMPRESSION + "?"),
  JSON("json" + FileFormat.COMPRESSION + "?"),
  TABLE("[ct]sv" + FileFormat.COMPRESSION + "?"),
  PARQUET("parquet"),
  ARROW("(arrow|feather|ipc)"),
  WORKBOOK("xlsx"),
  /** The name of the file in the archive gives the format. */
  ZIP("((jsonl?|ndjson|[ct]sv)\\.)?zip");

  private static final String COMPRESSION = "(\\.(gz|zstd?|bz2|xz))";

  private final Pattern ending;

  FileFormat(String ending) {
    this.ending = Pattern.compile("(?i)\\." + ending + "$");
  }

  static Optional<FileFormat> find(Location file) {
    return Arrays.stream(values())
        .filter(format -> format.ending.matcher(file.name()).find())
        .findFirst();
  }

  static FileFormat of(Location file) {
    return find(file)
        .orElseThrow(
            () ->
                new InputException(
                    file
                        + " has no known ending. Use .jsonl, .json, .csv or .tsv, each with or without .gz, .zst, .bz2, .xz or .zip, or .parquet, .arrow or .xlsx."));
  }

  static String stem(Location file) {
    return of(file).ending.matcher(file.name()).replaceFirst("");
  }

  static boolean isCompressed(Location file) {
    return file.name().matches("(?i).*" + COMPRESSION);
  }

  static InputStream decompress(Location file, InputStream bytes) throws IOException {
    return switch (FilenameUtils.getExtension(file.name()).toLowerCase(Locale.ROOT)) {
      case "gz" -> new GZIPInputStream(bytes, 1 << 16);
      case "zst", "zstd" -> new ZstdInputStream(bytes).setLongMax(31);
      case "bz2" -> new BZip2CompressorInputStream(new BufferedInputStream(bytes), true);
      case "xz" -> new XZInputStream(new BufferedInputStream(bytes));
      default -> bytes;
    };
  }
}
