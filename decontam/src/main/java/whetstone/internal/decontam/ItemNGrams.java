package whetstone.internal.decontam;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.LongIndex;
import whetstone.internal.curation.text.TokenizedText;

/** Holds the distinct n-grams of an item's core, with their weights. */
final class ItemNGrams {
  final ItemCore core;
  final AnswerEvidence answer;

  /** Whether its wording is so rare that a problem with the same wording must derive from it. */
  final boolean distinctive;

  final List<Gram> grams = new ArrayList<>();

  /** The n-grams that lie outside the core. */
  final long[] extras;

  private @Nullable QuestionParts parts;

  /**
   * @param start its first token in the item
   * @param shape its hash with all numbers alike
   */
  record Gram(int start, long hash, double weight, long shape, double shapeWeight) {}

  ItemNGrams(
      ItemCore core,
      AnswerEvidence answer,
      boolean distinctive,
      NGramCoverage.Search exact,
      NGramCoverage.Search masked)
      throws IOException {
    this.core = core;
    this.answer = answer;
    this.distinctive = distinctive;
    long[] hashes = core.tokens().grams(ItemCore.GRAM, false);
    long[] shapes = core.tokens().grams(ItemCore.GRAM, true);
    LongIndex seen = new LongIndex(hashes.length);
    LongIndex seenShapes = new LongIndex(hashes.length);
    for (int start : core.isShort() ? new int[0] : core.starts().toArray()) {
      if (seen.isNew(hashes[start])) {
        grams.add(
            new Gram(
                start,
                hashes[start],
                1.0 / exact.itemsWith(hashes[start]).length,
                shapes[start],
                seenShapes.isNew(shapes[start])
                    ? 1.0 / masked.itemsWith(shapes[start]).length
                    : 0));
      }
    }
    extras =
        IntStream.range(0, hashes.length)
            .filter(start -> core.members().get(start, start + ItemCore.GRAM).isEmpty())
            .mapToLong(start -> hashes[start])
            .toArray();
  }

  /** Returns the core's terms, for alignment. */
  QuestionParts parts() {
    if (parts == null) {
      parts = new QuestionParts(core.wording());
    }
    return parts;
  }

  /**
   * Whether the item and the problem both have options or a diagram, and these differ by a quarter.
   */
  boolean hasOtherExtras(TokenizedText problem) {
    if (!ItemCore.hasExtras(core.tokens().text()) || !ItemCore.hasExtras(problem.text())) {
      return false;
    }
    long[] theirs = problem.grams(ItemCore.GRAM, false);
    Arrays.sort(theirs);
    return Arrays.stream(extras).filter(gram -> Arrays.binarySearch(theirs, gram) < 0).count() * 4
        > extras.length;
  }
}
