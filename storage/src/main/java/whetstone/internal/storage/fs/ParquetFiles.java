package whetstone.internal.storage.fs;

import com.google.common.io.CountingOutputStream;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.parquet.HadoopReadOptions;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.util.HadoopStreams;
import org.apache.parquet.io.DelegatingPositionOutputStream;
import org.apache.parquet.io.DelegatingSeekableInputStream;
import org.apache.parquet.io.InputFile;
import org.apache.parquet.io.OutputFile;
import org.apache.parquet.io.PositionOutputStream;
import org.apache.parquet.io.SeekableInputStream;

/** Adapts our files and streams to the interfaces of Parquet's readers and writers. */
public final class ParquetFiles {
  /** Parsing Hadoop's defaults takes long, so it is done once. Writers change theirs: copy it. */
  public static final Configuration SETTINGS = new Configuration();

  static {
    SETTINGS.setClassLoader(ParquetFiles.class.getClassLoader());
    SETTINGS.setInt("io.file.buffer.size", 1 << 16);
  }

  private ParquetFiles() {}

  public static InputFile input(Location file) {
    FileStatus status = file.perform(FileSystem::getFileStatus);
    return new InputFile() {
      @Override
      public long getLength() {
        return status.getLen();
      }

      @Override
      public SeekableInputStream newStream() throws IOException {
        return HadoopStreams.wrap(FileSystems.open(FileSystems.of(file), status));
      }

      /** Parquet's messages begin with this, and ours have named the file already. */
      @Override
      public String toString() {
        return "it";
      }
    };
  }

  public static InputFile input(byte[] bytes) {
    return new InputFile() {
      @Override
      public long getLength() {
        return bytes.length;
      }

      @Override
      public SeekableInputStream newStream() {
        ByteArrayInputStream in = new ByteArrayInputStream(bytes);
        return new DelegatingSeekableInputStream(in) {
          @Override
          public long getPos() {
            return (long) bytes.length - in.available();
          }

          @Override
          public void seek(long position) throws IOException {
            in.reset();
            in.skipNBytes(position);
          }
        };
      }
    };
  }

  public static OutputFile output(OutputStream out) {
    return new OutputFile() {
      @Override
      public PositionOutputStream create(long blockSize) {
        CountingOutputStream counted = new CountingOutputStream(out);
        return new DelegatingPositionOutputStream(counted) {
          @Override
          public long getPos() {
            return counted.getCount();
          }
        };
      }

      @Override
      public PositionOutputStream createOrOverwrite(long blockSize) {
        return create(blockSize);
      }

      @Override
      public boolean supportsBlockSize() {
        return false;
      }

      @Override
      public long defaultBlockSize() {
        return 0;
      }
    };
  }

  /** How many rows the file's footer says that it has. */
  public static long rows(Location file) throws IOException {
    try (ParquetFileReader reader =
        ParquetFileReader.open(input(file), HadoopReadOptions.builder(SETTINGS).build())) {
      return reader.getRecordCount();
    }
  }
}
