package whetstone.internal.decontam;

import java.util.Comparator;
import java.util.Locale;
import whetstone.internal.core.Drop;
import whetstone.internal.core.Json;

/**
 * The evidence that a problem holds a benchmark item.
 *
 * @param number the item's number in the index
 * @param score the weighted share of the item's n-grams that the problem holds, the share of an
 *     aligned copy that agrees, or for a rewording the cosine of the two embeddings
 * @param matched the problem's text from the first shared word to the last
 */
public record LeakMatch(Reason reason, int number, double score, String matched) {
  /** Sorts the most serious match first. */
  public static final Comparator<LeakMatch> ORDER =
      Comparator.comparing(LeakMatch::reason)
          .thenComparing(match -> -match.score)
          .thenComparing(LeakMatch::number);

  public enum Reason {
    LEAK,
    REWORDED,
    /** The same problem but for its numbers, its question, its options or its diagram. */
    SIBLING;

    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  public LeakMatch {
    score = Math.round(score * 1e6) / 1e6;
  }

  public boolean isSibling() {
    return reason == Reason.SIBLING;
  }

  public Drop drop(BenchmarkItem item) {
    return new Drop(
        reason.toString(),
        Json.object()
            .put("benchmark", item.benchmark())
            .put("item", item.position())
            .put("score", score)
            .put("matched", matched)
            .put("item_text", item.text()));
  }
}
