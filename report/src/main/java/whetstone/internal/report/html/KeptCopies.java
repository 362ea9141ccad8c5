package whetstone.internal.report.html;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.Set;
import whetstone.internal.core.Json;
import whetstone.internal.core.Origin;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.report.explain.RowLookup;
import whetstone.internal.storage.dataset.Dataset;

/**
 * Looks up the copies that dedupe kept, for the examples that it dropped. A dropped row records
 * only its copy's id and origin.
 */
final class KeptCopies {
  private final ListMultimap<Origin, ObjectNode> wanted = ArrayListMultimap.create();

  /** If {@code row} is a dropped copy, {@link #fill} will add {@code kept_copy} to its example. */
  ObjectNode request(Row row, ObjectNode example) {
    if (row.evidence().has("duplicate_of")) {
      wanted.put(Json.MAPPER.convertValue(row.evidence().path("origin"), Origin.class), example);
    }
    return example;
  }

  /** Without their texts, hundreds of copies can be found without reading the corpus's prompts. */
  void fill(Dataset deduped, boolean withText) {
    new RowLookup(deduped)
        .visitKept(
            wanted.keySet(),
            withText ? Set.of("source", "prompt") : Set.of("source"),
            row -> {
              Problem kept = row.problem();
              ObjectNode copy = TextExcerpts.place(kept);
              if (withText) {
                copy.set("prompt", TextExcerpts.passage(kept.text(), TextExcerpts.PASSAGE));
              }
              wanted.get(kept.origin()).forEach(example -> example.set("kept_copy", copy));
            });
  }
}
