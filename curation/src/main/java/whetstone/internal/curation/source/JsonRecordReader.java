package whetstone.internal.curation.source;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.Reader;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;
import whetstone.internal.storage.fs.Location;

/** Reads a .json file that holds one array of objects, or objects one after another. */
final class JsonRecordReader extends RecordReader {
  private final JsonParser parser;
  private long number;

  JsonRecordReader(Location file, Reader text) throws IOException {
    super(file);
    parser = Json.MAPPER.createParser(text);
    closer.register(parser);
  }

  @Override
  @Nullable RawRecord read() throws IOException {
    JsonToken token = parser.nextToken();
    while (token == JsonToken.END_ARRAY
        || (token == JsonToken.START_ARRAY && parser.getParsingContext().getParent().inRoot())) {
      token = parser.nextToken();
    }
    return token == null ? null : RawRecord.of(++number, Json.MAPPER.readTree(parser));
  }
}
