package whetstone.internal.decontam;

import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import whetstone.internal.curation.text.TokenizedText;
import whetstone.internal.curation.text.TokenizedText.Gap;

/**
 * The part of an item that every copy has. A copy may lack the benchmark's instruction, the options
 * or a diagram's code, and none of them alone makes a copy, however long it is.
 *
 * @param members which tokens are in it
 */
record ItemCore(TokenizedText tokens, BitSet members) {
  static final int GRAM = 5;

  /** A shorter core has too few n-grams to measure coverage by, and is matched whole. */
  static final int SHORTEST_BY_GRAMS = 8;

  /** Fewer tokens occur by chance. */
  static final int SHORTEST_PHRASE = 4;

  private static final Pattern OPTIONS =
      Pattern.compile(
          "(?:\\n\\(?A[).:] [^\\n]*+\\n\\(?B[).:] |\\\\(?:text|textbf|mathrm) ?\\{ ?\\(A\\))");

  /** The cores of a benchmark's items. An opening or closing line of many is an instruction. */
  static List<ItemCore> of(List<String> texts) {
    List<TokenizedText> items = texts.stream().map(TokenizedText::loose).toList();
    Map<Long, Integer> holders = new HashMap<>();
    for (TokenizedText item : items) {
      int[] cuts = cuts(item);
      IntStream.range(1, cuts.length)
          .mapToLong(line -> item.hash(cuts[line - 1], cuts[line], 0))
          .distinct()
          .forEach(line -> holders.merge(line, 1, Integer::sum));
    }
    int many = Math.max(3, items.size() / 4);
    return items.stream()
        .map(item -> of(item, line -> holders.getOrDefault(line, 0) >= many))
        .toList();
  }

  private static ItemCore of(TokenizedText tokens, Predicate<Long> isInstruction) {
    int[] cuts = cuts(tokens);
    int first = 0;
    int last = cuts.length - 1;
    while (first < last && isInstruction.test(tokens.hash(cuts[first], cuts[first + 1], 0))) {
      first++;
    }
    while (first < last && isInstruction.test(tokens.hash(cuts[last - 1], cuts[last], 0))) {
      last--;
    }
    BitSet members = new BitSet();
    if (cuts[last] - cuts[first] >= SHORTEST_PHRASE) {
      members.set(cuts[first], cuts[last]);
    } else {
      members.set(0, tokens.size());
    }
    ItemCore whole = new ItemCore(tokens, members);
    String text = tokens.text();
    for (int start = text.indexOf("[asy]"); start >= 0; start = text.indexOf("[asy]", start + 1)) {
      whole = whole.without(start, text.indexOf("[/asy]", start) + "[/asy]".length());
    }
    Matcher options = OPTIONS.matcher(text);
    return options.find() ? whole.without(options.start(), text.length()) : whole;
  }

  /** The first token of each line or sentence, and the end. */
  private static int[] cuts(TokenizedText tokens) {
    return IntStream.rangeClosed(0, tokens.size())
        .filter(token -> tokens.follows(token, Gap.LINE))
        .toArray();
  }

  /** Less the text from {@code start} up to {@code end}, if enough is left to know the item by. */
  private ItemCore without(int start, int end) {
    BitSet rest = (BitSet) members.clone();
    members.stream()
        .filter(token -> tokens.start(token) >= start && tokens.start(token) < end)
        .forEach(rest::clear);
    ItemCore smaller = new ItemCore(tokens, rest);
    return smaller.starts().count() > SHORTEST_BY_GRAMS - GRAM ? smaller : this;
  }

  /** Whether a text has a diagram or options. */
  static boolean hasExtras(String text) {
    return text.contains("[asy]") || OPTIONS.matcher(text).find();
  }

  boolean isShort() {
    return members.cardinality() < SHORTEST_BY_GRAMS;
  }

  /** Where its n-grams start. */
  IntStream starts() {
    return members.stream().filter(token -> members.nextClearBit(token) >= token + GRAM);
  }

  /** A hash of a short core, which is all of a piece. */
  long whole() {
    return members.isEmpty()
        ? tokens.folded(0)
        : tokens.hash(members.nextSetBit(0), members.length(), 0);
  }
}
