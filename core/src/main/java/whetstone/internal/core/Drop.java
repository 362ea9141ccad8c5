package whetstone.internal.core;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.Serializable;

/** Why a step removed a row. The evidence is JSON. */
public record Drop(String reason, String evidence) implements Serializable {
  public Drop(String reason, JsonNode evidence) {
    this(reason, evidence.toString());
  }
}
