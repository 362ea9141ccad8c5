package whetstone.internal.verify;

import com.google.common.collect.Lists;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import whetstone.internal.curation.Choices;

/**
 * The labels that a problem offers, and which of them a piece of text names.
 *
 * @param right the right option's letter, or else the right label in lower case
 * @param options empty unless the problem is multiple choice
 */
record Labels(String right, List<String> options) {
  /** A reference among these implies the others, so that they can be told from an explanation. */
  private static final List<String> TRUTHS = List.of("true", "false", "unknown", "yes", "no");

  private static final Pattern UNKNOWN =
      Pattern.compile(
          "(?i)unknown|uncertain|undetermined|(?:it )?(?:cannot|can['’]t) be determined");
  private static final Pattern NOUN = Pattern.compile("(?i)^(?:option|choice) ");
  private static final Pattern BRACKETED = Pattern.compile("[(\\['‘“]([^()\\[\\]]*?)\\.?[)\\]'’”]");

  /** Where a label may end and more begin. */
  private static final Pattern BREAK =
      Pattern.compile("(?i)[.,;:!](?=\\s|$)|\\)| (?=[(\\[]|[-–—] |(?:because|since|as) )|[—\\n]");

  private static final Pattern LISTED =
      Pattern.compile("(?iU)[.,;:!?()\\[\\]/&–—\\n]| - |\\b(?:or|and|but|also|actually)\\b");
  private static final Pattern JOINER =
      Pattern.compile("(?i)^[-\\s.,;:*•]*+(?:(?:or|and|maybe|perhaps|answer:) )*+");
  private static final Pattern DOUBT =
      Pattern.compile(
          "(?iU)\\b(?:or|either|maybe|perhaps|possibly|probably|might|may|could|unless|otherwise|alternatively|also|wait|actually)\\b");
  private static final Pattern RETRACTION =
      Pattern.compile("(?i)\\W*+(?:or|maybe|perhaps|possibly|if|unless|wait|no, wait)\\b");
  private static final Pattern EXPLANATION =
      Pattern.compile("(?i),? (?:because|since|as) \\S|(?:[.!]| [-–—]) (?:[^\\s,]++ ){2}\\S");

  static Labels word(String label) {
    return new Labels(canonical(label), List.of());
  }

  /** Whether the wrong labels are known too. */
  boolean closed() {
    return !options.isEmpty() || TRUTHS.contains(right);
  }

  /** The label that the whole of {@code text} names. */
  Optional<String> named(String text) {
    String bare = Extraction.bare(text);
    String word = canonical(NOUN.matcher(bare).replaceFirst(""));
    if (options.isEmpty()) {
      return Optional.of(canonical(bare)).filter(all()::contains);
    }
    return Choices.named(bare, options)
        .or(() -> Choices.named(word, Lists.transform(options, Labels::canonical)));
  }

  /**
   * The label that {@code line} commits to: alone, or first and then explained but not taken back.
   */
  Optional<String> stated(String line) {
    Optional<String> whole = named(line);
    if (whole.isPresent()) {
      return whole;
    }
    // The longest start first, since an option's text may hold a break of its own.
    for (MatchResult end : Lists.reverse(BREAK.matcher(line).results().toList())) {
      int cut = end.group().equals(")") ? end.end() : end.start();
      Optional<String> label = named(line.substring(0, cut));
      if (label.isPresent()) {
        return label.filter(chosen -> stands(chosen, line.substring(cut)));
      }
    }
    return Optional.empty();
  }

  /**
   * The label that {@code line} opens {@code text} with, if no other occurs. A letter needs its
   * option's text or a line of its own, since "(a) First, …" also begins a solution in parts.
   */
  Optional<String> opening(String line, String text) {
    return stated(line)
        .filter(
            label ->
                options.isEmpty()
                    || named(line).isPresent()
                    || canonical(line).contains(canonical(options.get(all().indexOf(label)))))
        .filter(label -> !mentionsOther(label, text));
  }

  private boolean mentionsOther(String chosen, String text) {
    return IntStream.range(0, all().size())
        .filter(index -> !all().get(index).equals(chosen))
        .anyMatch(index -> mention(index).matcher(text).find());
  }

  /** Whether {@code line} offers a label other than {@code chosen}, and says nothing more. */
  boolean rivals(String chosen, String line) {
    return named(JOINER.matcher(line).replaceFirst(""))
        .filter(label -> !label.equals(chosen))
        .isPresent();
  }

  private boolean stands(String chosen, String rest) {
    boolean doubted = DOUBT.matcher(rest).find();
    if (!closed()) {
      // Any word might be another label, so only what is plainly an explanation may follow.
      return !doubted && EXPLANATION.matcher(rest).lookingAt();
    }
    return !RETRACTION.matcher(rest).lookingAt()
        && !rivals(chosen, rest)
        && LISTED.splitAsStream(rest).noneMatch(piece -> rivals(chosen, piece))
        && !(doubted && mentionsOther(chosen, rest));
  }

  private List<String> all() {
    if (options.isEmpty()) {
      return closed() ? TRUTHS : List.of(right);
    }
    return IntStream.range(0, options.size()).mapToObj(Choices::letter).toList();
  }

  private Pattern mention(int index) {
    String text = options.isEmpty() ? all().get(index) : Extraction.bare(options.get(index));
    // "A cat" and "I think" name no option.
    String letter =
        options.isEmpty()
            ? ""
            : "|(?![AI] (?!(?:or|and|is|could|might|may)\\b)\\p{Ll})" + Choices.letter(index);
    return Pattern.compile(
        "(?<![\\p{L}\\p{N}])(?:(?iu:%s)%s)(?![\\p{L}\\p{N}])"
            .formatted(Pattern.quote(text), letter));
  }

  private static String canonical(String label) {
    String inner = Extraction.bare(label);
    inner = BRACKETED.matcher(inner).matches() ? inner.substring(1, inner.length() - 1) : inner;
    String word = Extraction.bare(inner).toLowerCase(Locale.ROOT);
    return UNKNOWN.matcher(word).matches() ? "unknown" : word;
  }
}
