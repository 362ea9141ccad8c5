package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Json;

/**
 * One record as it was parsed from a user's file, before its fields are interpreted.
 *
 * @param position its first line in JSONL or CSV, or its number in JSON or Parquet, from 1
 * @param fields empty if it is broken
 * @param fault why it is broken, or null
 * @param text what a broken record said
 */
public record RawRecord(long position, ObjectNode fields, @Nullable String fault, String text) {
  static RawRecord of(long position, JsonNode value) {
    if (value.isArray() && ChatBuilder.isChat(value)) {
      // Open-Reasoner-Zero's rows are bare chats, with the answer in the last turn.
      ObjectNode chat = Json.object().set("messages", value);
      JsonNode answer = value.path(value.size() - 1).at("/ground_truth/value");
      return of(position, answer.isMissingNode() ? chat : chat.set("ground_truth", answer));
    }
    return value instanceof ObjectNode fields
        ? new RawRecord(position, fields, null, "")
        : broken(position, "not a JSON object", value.toString());
  }

  static RawRecord broken(long position, String fault, String text) {
    return new RawRecord(position, Json.object(), fault, text);
  }
}
