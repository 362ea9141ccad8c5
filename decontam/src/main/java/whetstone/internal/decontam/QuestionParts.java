package whetstone.internal.decontam;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import whetstone.internal.curation.text.TokenizedText;
import whetstone.internal.curation.text.TokenizedText.Gap;

/**
 * Divides a question's terms into sentences, and finds those that a copy may add, drop or replace
 * without becoming another problem.
 */
final class QuestionParts {
  /** These mark an example, a reminder or an instruction. */
  private static final Pattern ASIDE =
      Pattern.compile(
          "(?i)\\b(?:for (?:example|instance)|note(?: that|:)|recall|hint|the notation|proposed by"
              + "|step.by.step|(?:your|final|the) (?:answer|response)|separated by commas"
              + "|following (?:math )?problem)");

  /** An aside that is marked within so many characters of a sentence's start is all of it. */
  private static final int OPENING = 30;

  /** These ask for the result to be turned into an integer. */
  private static final Pattern CONVERSION =
      Pattern.compile(
          "(?i)\\b(?:(?:be|is|when) (?:written|expressed|represented)|(?:in|of|has) the form"
              + "|(?:where|for|with) [^.?]{0,80}?(?:relatively prime|coprime|square-?free|square of any)"
              + "|(?:lowest|simplest) (?:terms|form)|remainder when [^.?]{0,40}? divided by \\$?10+\\b"
              + "|last \\w+ digits of|(?:nearest|closest) (?:integer|to)|integer that is (?:nearest|closest)"
              + "|(?:greatest|least) integer (?:that|less|greater|not)|lfloor ?10+\\b)");

  final Wording wording;

  /** The first term of each sentence, and then the number of terms. */
  final int[] sentences;

  final BitSet asides = new BitSet();

  /**
   * The first term of each request for an integer, such as "can be written as m/n", and its end.
   */
  private final List<int[]> conversions = new ArrayList<>();

  /** Where each term starts in the text. */
  private final int[] offsets;

  QuestionParts(Wording wording) {
    this.wording = wording;
    TokenizedText tokens = wording.tokens;
    offsets =
        IntStream.range(0, wording.size()).map(term -> tokens.start(wording.token(term))).toArray();
    IntStream.Builder starts = IntStream.builder().add(0);
    Matcher aside = ASIDE.matcher(tokens.text());
    int opening = 0;
    int first = 0;
    for (int token = 1; token <= tokens.size(); token++) {
      if (tokens.follows(token, Gap.SENTENCE)) {
        int end = termAt(tokens.end(token - 1));
        if (end > first) {
          starts.add(end);
          if (aside.region(opening, tokens.end(token - 1)).find()) {
            asides.set(
                aside.start() < opening + OPENING ? first : Math.max(first, termAt(aside.start())),
                end);
          }
        }
        first = end;
        opening = tokens.end(token - 1);
      }
    }
    sentences = starts.build().toArray();
    for (Matcher request = CONVERSION.matcher(tokens.text()); request.find(); ) {
      int term = termAt(request.start() - 1);
      long later =
          Arrays.stream(sentences)
              .filter(start -> start > term && start < wording.size() && !asides.get(start))
              .count();
      if (later <= 2) {
        conversions.add(new int[] {term, termAt(request.end())});
      }
    }
  }

  /** Returns the first term that starts at the offset or after it. */
  private int termAt(int offset) {
    int found = Arrays.binarySearch(offsets, offset);
    while (found > 0 && offsets[found - 1] == offset) {
      found--;
    }
    return found < 0 ? -found - 1 : found;
  }

  /** Returns the first term of a request for an integer that the other question lacks, or -1. */
  int conversion(BitSet paired) {
    return conversions.stream()
        .filter(range -> 2 * paired.get(range[0], range[1]).cardinality() <= range[1] - range[0])
        .filter(range -> range[1] > range[0])
        .mapToInt(range -> range[0])
        .findFirst()
        .orElse(-1);
  }
}
