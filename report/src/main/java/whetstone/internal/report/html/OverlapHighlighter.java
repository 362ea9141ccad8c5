package whetstone.internal.report.html;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import whetstone.internal.core.Json;
import whetstone.internal.curation.text.TokenizedText;

/** Marks what a problem and a benchmark item share, by the tokens that decontam compares. */
final class OverlapHighlighter {
  private static final int GRAM = 5;

  /** Shorter, because a reworded problem shares few long runs of tokens with the item. */
  private static final int REWORDED_GRAM = 3;

  /** Characters kept before the overlap, where a text is cut. */
  private static final int LEAD = 120;

  /**
   * Characters that are normalised together: a run of superscripts, or a letter with its accents.
   */
  private static final Pattern UNIT = Pattern.compile("\\p{No}++|\\X");

  private final String text;
  private final TokenizedText tokens;

  /** Maps each offset in the normalised text to its offset in the original. */
  private final int[] written;

  private OverlapHighlighter(String text) {
    this.text = text;
    StringBuilder folded = new StringBuilder();
    IntStream.Builder offsets = IntStream.builder();
    for (Matcher unit = UNIT.matcher(text); unit.find(); ) {
      String own = unit.group();
      String normal =
          own.length() == 1 && own.charAt(0) < 0x80 ? own : TokenizedText.of(own).text();
      folded.append(normal);
      for (int at = 0; at < normal.length(); at++) {
        offsets.add(unit.start());
      }
    }
    tokens = TokenizedText.loose(folded.toString());
    written = offsets.add(text.length()).build().toArray();
  }

  /** The two texts as {@linkplain TextExcerpts passages}: {@code prompt} and {@code item_text}. */
  static ObjectNode of(String problem, String item, String reason) {
    OverlapHighlighter left = new OverlapHighlighter(problem);
    OverlapHighlighter right = new OverlapHighlighter(item);
    int shortest = Math.min(left.tokens.size(), right.tokens.size());
    int gram = Math.max(1, Math.min(reason.equals("reworded") ? REWORDED_GRAM : GRAM, shortest));
    boolean sibling = reason.equals("sibling");
    return Json.object()
        .<ObjectNode>set("prompt", left.passage(left.shared(right.tokens, gram, sibling)))
        .set("item_text", right.passage(right.shared(left.tokens, gram, sibling)));
  }

  /**
   * Marks the characters of n-grams that both texts have. A sibling's n-grams also match where only
   * numbers differ, but those numbers are not marked.
   */
  private BitSet shared(TokenizedText other, int gram, boolean sibling) {
    BitSet same = new BitSet();
    for (boolean masked : sibling ? List.of(false, true) : List.of(false)) {
      Map<Long, Integer> positions = new HashMap<>();
      long[] theirs = other.grams(gram, masked);
      IntStream.range(0, theirs.length).forEach(at -> positions.putIfAbsent(theirs[at], at));
      long[] own = tokens.grams(gram, masked);
      for (int at = 0; at < own.length; at++) {
        Integer position = positions.get(own[at]);
        for (int step = 0; position != null && step < gram; step++) {
          if (tokens.hash(at + step) == other.hash(position + step)) {
            same.set(at + step);
          }
        }
      }
    }
    BitSet marked = new BitSet();
    for (int first = same.nextSetBit(0); first >= 0; ) {
      int past = same.nextClearBit(first);
      int start = written[Math.min(tokens.start(first), written.length - 1)];
      int end = Math.min(tokens.end(past - 1), written.length - 1);
      // A token may end within a unit, as the 2 of ^{2} does in ².
      while (end > 0 && end < written.length - 1 && written[end] == written[end - 1]) {
        end++;
      }
      marked.set(start, Math.max(start, written[end]));
      first = same.nextSetBit(past);
    }
    return marked;
  }

  /** The stretch of the text that shows the most of the overlap. */
  private ArrayNode passage(BitSet marked) {
    int from = 0;
    int most = 0;
    for (int at = marked.nextSetBit(0); at >= 0; at = marked.nextSetBit(marked.nextClearBit(at))) {
      int start = Math.max(0, Math.min(at - LEAD, text.length() - TextExcerpts.PASSAGE));
      int shown = marked.get(start, start + TextExcerpts.PASSAGE).cardinality();
      if (shown > most) {
        from = TextExcerpts.boundary(text, start);
        most = shown;
      }
    }
    int to =
        text.length() - from <= TextExcerpts.PASSAGE + 1
            ? text.length()
            : from + TextExcerpts.PASSAGE;
    to = TextExcerpts.boundary(text, to);
    ArrayNode pieces = Json.MAPPER.createArrayNode();
    if (from > 0) {
      pieces.add(text.codePointCount(0, from));
    }
    for (int at = from; at < to; ) {
      int next = marked.get(at) ? marked.nextClearBit(at) : marked.nextSetBit(at);
      int end = next < 0 ? to : Math.min(next, to);
      (marked.get(at) ? pieces.addArray() : pieces).add(text.substring(at, end));
      at = end;
    }
    return to < text.length() ? pieces.add(text.codePointCount(to, text.length())) : pieces;
  }
}
