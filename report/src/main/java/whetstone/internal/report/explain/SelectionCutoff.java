package whetstone.internal.report.explain;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Problem;
import whetstone.internal.core.Row;
import whetstone.internal.storage.dataset.ColumnProjection;
import whetstone.internal.storage.dataset.Dataset;
import whetstone.internal.storage.dataset.ParquetRows;
import whetstone.internal.storage.dataset.Shard;

/** Finds the score at which a selector stopped taking problems. */
final class SelectionCutoff {
  private SelectionCutoff() {}

  /** Returns the cutoff that applied to {@code row}, or null if none did. */
  static @Nullable Double of(Dataset selected, Row row) {
    JsonNode own = row.evidence().path("cut");
    if (own.isNumber()) {
      return own.asDouble();
    }
    Set<String> reasons = selected.manifest().reasons().keySet();
    if (row.drop() == null && (reasons.contains("below_cut") || reasons.contains("over_quota"))) {
      return ranked(selected, row.problem().domain());
    }
    JsonNode threshold = selected.manifest().settings().path("threshold");
    return threshold.isNumber() ? threshold.asDouble() : null;
  }

  /**
   * Whether a dropped row has the same score as a kept one that it competed with. Being at the cut
   * does not tell, since the cut is the score of the first row that was left out.
   */
  static boolean lostTie(Dataset selected, Row row) {
    JsonNode cut = row.evidence().path("cut");
    Double score = row.problem().score();
    if (score == null || !cut.isNumber() || cut.asDouble() != score) {
      return false;
    }
    boolean byDomain = requireNonNull(row.drop()).reason().equals("over_quota");
    ColumnProjection columns = new ColumnProjection(selected, Set.of("domain", "score"));
    for (Shard shard : selected.manifest().shards()) {
      try (ParquetRows<Row> rows = columns.open(shard)) {
        while (rows.hasNext()) {
          Problem kept = rows.next().problem();
          if (score.equals(kept.score())
              && (!byDomain || kept.domain().equals(row.problem().domain()))) {
            return true;
          }
        }
      }
    }
    return false;
  }

  /** Only the rows that fell short of a cut record it. */
  private static @Nullable Double ranked(Dataset selected, String domain) {
    ColumnProjection columns =
        new ColumnProjection(selected, Set.of("domain", "reason", "evidence"));
    for (Shard shard : selected.manifest().droppedShards()) {
      try (ParquetRows<Row> rows = columns.open(shard)) {
        while (rows.hasNext()) {
          Row row = rows.next();
          String reason = requireNonNull(row.drop()).reason();
          if (reason.equals("below_cut")
              || (reason.equals("over_quota") && row.problem().domain().equals(domain))) {
            return row.evidence().path("cut").asDouble();
          }
        }
      }
    }
    return null;
  }
}
