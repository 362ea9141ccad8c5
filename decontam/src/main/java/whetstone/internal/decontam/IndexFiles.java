package whetstone.internal.decontam;

import java.io.IOException;
import java.io.Serializable;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.StoredField;
import org.apache.lucene.document.StringField;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.index.LogDocMergePolicy;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;
import org.apache.lucene.store.IOContext;
import org.apache.lucene.store.IndexInput;
import org.apache.lucene.store.IndexOutput;
import whetstone.internal.curation.Hashes;
import whetstone.internal.curation.text.Tokens;

/** A Lucene index of benchmark items, as bytes that can travel to every executor. */
public record IndexFiles(Map<String, byte[]> files) implements Serializable {
  static final int GRAM_LENGTH = 5;

  /** A shorter item has too few n-grams to measure coverage by, and is matched whole. */
  static final int SHORTEST_BY_GRAMS = 8;

  /** Keeps a term within Lucene's limit of 32,766 bytes. */
  private static final int LONGEST_TERM = 1000;

  static final String GRAM = "gram";
  static final String WHOLE = "whole";
  static final String BENCHMARK = "benchmark";
  static final String POSITION = "position";
  static final String TEXT = "text";

  /** Indexes the items, in one segment and in their order. There must be at least one. */
  public static IndexFiles of(List<Item> items) {
    try (Directory directory = new ByteBuffersDirectory()) {
      // This merge policy keeps documents in order, and order breaks ties between items.
      try (IndexWriter writer =
          new IndexWriter(
              directory, new IndexWriterConfig().setMergePolicy(new LogDocMergePolicy()))) {
        for (Item item : items) {
          writer.addDocument(document(item));
        }
        writer.forceMerge(1);
      }
      Map<String, byte[]> files = new HashMap<>();
      for (String name : directory.listAll()) {
        try (IndexInput in = directory.openInput(name, IOContext.READONCE)) {
          byte[] bytes = new byte[Math.toIntExact(in.length())];
          in.readBytes(bytes, 0, bytes.length);
          files.put(name, bytes);
        }
      }
      return new IndexFiles(files);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  Directory directory() throws IOException {
    Directory directory = new ByteBuffersDirectory();
    for (Map.Entry<String, byte[]> file : files.entrySet()) {
      try (IndexOutput out = directory.createOutput(file.getKey(), IOContext.DEFAULT)) {
        out.writeBytes(file.getValue(), file.getValue().length);
      }
    }
    return directory;
  }

  static String term(String gram) {
    return gram.length() > LONGEST_TERM ? Hashes.hex(gram) : gram;
  }

  private static Document document(Item item) {
    Document document = new Document();
    document.add(new StoredField(BENCHMARK, item.benchmark()));
    document.add(new StoredField(POSITION, item.position()));
    document.add(new StoredField(TEXT, item.text()));
    Tokens tokens = Tokens.of(item.text());
    if (tokens.list().size() < SHORTEST_BY_GRAMS) {
      document.add(new StringField(WHOLE, term(tokens.folded()), Field.Store.NO));
    } else {
      tokens
          .grams(GRAM_LENGTH)
          .forEach(gram -> document.add(new StringField(GRAM, term(gram), Field.Store.NO)));
    }
    return document;
  }
}
