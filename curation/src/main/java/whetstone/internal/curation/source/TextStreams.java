package whetstone.internal.curation.source;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.Reader;
import java.nio.charset.Charset;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.input.BOMInputStream;
import org.apache.commons.io.input.ReaderInputStream;

/** Opens text that is in UTF-8, or in UTF-16 with a byte-order mark. */
final class TextStreams {
  private TextStreams() {}

  /** Returns the text as UTF-8, with no byte-order mark. */
  static InputStream utf8(InputStream in) throws IOException {
    BOMInputStream marked =
        BOMInputStream.builder()
            .setInputStream(in)
            .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
            .get();
    if (!marked.hasBOM() || marked.hasBOM(ByteOrderMark.UTF_8)) {
      return marked;
    }
    Reader text =
        new InputStreamReader(marked, Charset.forName(marked.getBOMCharsetName()).newDecoder());
    return ReaderInputStream.builder().setReader(text).setCharset(UTF_8).get();
  }

  /** Decodes the text strictly. */
  static BufferedReader reader(InputStream in) throws IOException {
    return new BufferedReader(new InputStreamReader(utf8(in), UTF_8.newDecoder()));
  }

  /** Returns the first bytes as one character each, and leaves them to be read again. */
  static String peek(BufferedInputStream in) throws IOException {
    int length = 256;
    in.mark(length);
    String start = new String(in.readNBytes(length), ISO_8859_1);
    in.reset();
    return start;
  }
}
