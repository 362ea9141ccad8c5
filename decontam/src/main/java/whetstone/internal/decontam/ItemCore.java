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
 * Marks the tokens of a benchmark item that every copy of it must have. The benchmark's
 * instruction, the options and a diagram's code are excluded: a copy may lack them, and they alone
 * make no copy.
 *
 * @param members which tokens are in it
 */
record ItemCore(TokenizedText tokens, BitSet members) {
  static final int GRAM = 5;

  /** A shorter core has too few n-grams to measure coverage by, and is matched whole. */
  static final int MIN_NGRAM_TOKENS = 8;

  /** Fewer tokens occur by chance. */
  static final int MIN_PHRASE_TOKENS = 4;

  private static final Pattern OPTIONS =
      Pattern.compile(
          "(?:\\n\\(?A[).:] [^\\n]*+\\n\\(?B[).:] |\\\\(?:text|textbf|mathrm) ?\\{ ?\\(A\\))");

  /**
   * Finds each item's core. A first or last line that many items share is taken for an instruction.
   */
  static List<ItemCore> of(List<String> texts) {
    List<TokenizedText> items = texts.stream().map(TokenizedText::loose).toList();
    Map<Long, Integer> holders = new HashMap<>();
    for (TokenizedText item : items) {
      int[] boundaries = boundaries(item);
      IntStream.range(1, boundaries.length)
          .mapToLong(line -> item.hash(boundaries[line - 1], boundaries[line], 0))
          .distinct()
          .forEach(line -> holders.merge(line, 1, Integer::sum));
    }
    int many = Math.max(3, items.size() / 4);
    return items.stream()
        .map(item -> of(item, line -> holders.getOrDefault(line, 0) >= many))
        .toList();
  }

  private static ItemCore of(TokenizedText tokens, Predicate<Long> isInstruction) {
    int[] boundaries = boundaries(tokens);
    int first = 0;
    int last = boundaries.length - 1;
    while (first < last
        && isInstruction.test(tokens.hash(boundaries[first], boundaries[first + 1], 0))) {
      first++;
    }
    while (first < last
        && isInstruction.test(tokens.hash(boundaries[last - 1], boundaries[last], 0))) {
      last--;
    }
    BitSet members = new BitSet();
    if (boundaries[last] - boundaries[first] >= MIN_PHRASE_TOKENS) {
      members.set(boundaries[first], boundaries[last]);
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
  private static int[] boundaries(TokenizedText tokens) {
    return IntStream.rangeClosed(0, tokens.size())
        .filter(token -> tokens.follows(token, Gap.LINE))
        .toArray();
  }

  /**
   * Removes the text from {@code start} up to {@code end}, if enough remains to identify the item.
   */
  private ItemCore without(int start, int end) {
    BitSet rest = (BitSet) members.clone();
    members.stream()
        .filter(token -> tokens.start(token) >= start && tokens.start(token) < end)
        .forEach(rest::clear);
    ItemCore smaller = new ItemCore(tokens, rest);
    return smaller.starts().count() > MIN_NGRAM_TOKENS - GRAM ? smaller : this;
  }

  /** Whether a text has a diagram or options. */
  static boolean hasExtras(String text) {
    return text.contains("[asy]") || OPTIONS.matcher(text).find();
  }

  boolean isShort() {
    return members.cardinality() < MIN_NGRAM_TOKENS;
  }

  /** Where its n-grams start. */
  IntStream starts() {
    return members.stream().filter(token -> members.nextClearBit(token) >= token + GRAM);
  }

  /** Hashes a short core, whose tokens are always contiguous. */
  long whole() {
    return members.isEmpty()
        ? tokens.folded(0)
        : tokens.hash(members.nextSetBit(0), members.length(), 0);
  }
}
