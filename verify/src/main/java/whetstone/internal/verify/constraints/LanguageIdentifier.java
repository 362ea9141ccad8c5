package whetstone.internal.verify.constraints;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import com.optimaize.langdetect.NgramFrequencyData;
import com.optimaize.langdetect.ngram.NgramExtractor;
import com.optimaize.langdetect.ngram.NgramExtractors;
import com.optimaize.langdetect.profiles.LanguageProfileReader;
import com.optimaize.langdetect.text.RemoveMinorityScriptsTextFilter;
import com.optimaize.langdetect.text.TextObjectFactory;
import com.optimaize.langdetect.text.TextObjectFactoryBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/**
 * Tells a text's language by naive Bayes on character n-grams. The library's own detector samples a
 * long text and stops early in a short one, so only its profiles are used, on every n-gram.
 */
final class LanguageIdentifier {
  /**
   * The languages of Python's langdetect, which IFEval uses. The library has more, such as
   * Asturian, which would be mistaken for their larger neighbours.
   */
  private static final List<String> PROFILES =
      Splitter.on(' ')
          .splitToList(
              "af ar bg bn ca cs cy da de el en es et fa fi fr gu he hi hr hu id it ja kn ko lt lv mk ml mr ne nl no pa pl pt ro ru sk sl so sq sv sw ta te th tl tr uk ur vi zh-CN zh-TW");

  /** Added to each n-gram's frequency, as langdetect does, so that a rare one rules nothing out. */
  private static final double SMOOTHING = 5e-5;

  /** A bonus for English, in nats. It decides only very short texts, such as "hello world". */
  private static final double ENGLISH_BONUS = 12;

  private static final NgramExtractor NGRAMS = NgramExtractors.standard();

  /** Not the library's preset, whose search for mail addresses takes quadratic time. */
  private static final TextObjectFactory CLEANING =
      new TextObjectFactoryBuilder()
          .withTextFilter(RemoveMinorityScriptsTextFilter.forThreshold(0.3))
          .build();

  /** Loaded for the first response that needs them, and never to check a reference. */
  private static final Supplier<NgramFrequencyData> FREQUENCIES =
      Suppliers.memoize(LanguageIdentifier::load);

  private LanguageIdentifier() {}

  /** {@code code} is of ISO 639-1. The two scripts of Chinese are one language. */
  static Predicate<String> writtenIn(String code) {
    String language = language(code);
    checkArgument(
        PROFILES.stream().map(LanguageIdentifier::language).anyMatch(language::equals), code);
    return text -> isLikeliest(language, text, 0);
  }

  static boolean couldBeEnglish(String text) {
    return isLikeliest("en", text, ENGLISH_BONUS);
  }

  private static boolean isLikeliest(String language, String text, double bonus) {
    NgramFrequencyData frequencies = FREQUENCIES.get();
    double[] scores = new double[PROFILES.size()];
    boolean known = false;
    // The profiles were made from ordinary prose, and know few n-grams in capitals.
    CharSequence cleaned = CLEANING.forText(text.toLowerCase(Locale.ROOT));
    for (Map.Entry<String, Integer> gram : NGRAMS.extractCountedGrams(cleaned).entrySet()) {
      double[] shares = frequencies.getProbabilities(gram.getKey());
      known |= shares != null;
      for (int index = 0; shares != null && index < scores.length; index++) {
        scores[index] += gram.getValue() * StrictMath.log(shares[index] + SMOOTHING);
      }
    }
    double best = Arrays.stream(scores).max().orElseThrow();
    return known
        && IntStream.range(0, scores.length)
            .filter(index -> frequencies.getLanguage(index).getLanguage().equals(language))
            .anyMatch(index -> scores[index] + bonus >= best);
  }

  private static String language(String code) {
    return Locale.forLanguageTag(code).getLanguage();
  }

  private static NgramFrequencyData load() {
    try {
      return NgramFrequencyData.create(
          new LanguageProfileReader().read(PROFILES), NGRAMS.getGramLengths());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
