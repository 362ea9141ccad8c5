package whetstone.internal.verify.math;

import static whetstone.internal.verify.math.LatexVocabulary.WORDS;
import static whetstone.internal.verify.math.LatexVocabulary.set;
import static whetstone.internal.verify.math.LatexVocabulary.spellings;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;

/**
 * Recognises the words after a number that only say what it measures or counts. All words are in
 * lower case.
 */
final class Units {
  /** Each measure's name, and then its other spellings. A plural in s needs no entry. */
  private static final Map<String, String> MEASURES =
      spellings(
          """
          % percent percentage pct, ° degree deg, radian rad, dollar usd buck, cent ¢, euro eur €, gbp £, \
          yen yuan ¥ 元, rupee ₹, pence penny pennies, millimeter millimetre mm 毫米, \
          centimeter centimetre cm 厘米, decimeter dm 分米, meter metre m 米, \
          kilometer kilometre km 千米, inch inches in, foot feet ft, yard yd, mile mi, acre, \
          hectare, unit, square sq, cubic cu, milligram mg, gram g gm 克, kilogram kilo kg 千克, \
          ton tonne 吨, pound lb, ounce oz, liter litre l 升, milliliter millilitre ml 毫升, \
          gallon gal, quart qt, pint, cup, millisecond ms, second s sec 秒, minute min 分钟, \
          hour h hr 小时, day 天, week, month, year yr, am, pm, celsius c, fahrenheit f, kelvin, \
          newton n, joule j, kilojoule kj, watt w, kilowatt kw, kwh, volt v, ampere amp, ohm, \
          hertz hz, pascal pa, mole mol, calorie cal, kcal, kb, mb, gb""");

  private static final Map<String, List<String>> RATES =
      Map.of(
          "mph", List.of("mile", "hour"),
          "kph", List.of("kilometer", "hour"),
          "kmph", List.of("kilometer", "hour"),
          "mpg", List.of("mile", "gallon"));

  /** Few plurals end as "less", "plus" and "this" do. */
  private static final Pattern PLURAL = Pattern.compile("[a-z]{2,}[a-z&&[^siu]]s");

  private static final Set<String> IRREGULAR_PLURALS =
      set(
          "people children men women fish sheep deer mice geese teeth dice cattle oxen kiwis taxis menus");

  /**
   * These words change or retract a number, so they are never units. Nor are most of their plurals.
   */
  private static final Set<String> NOT_UNITS =
      set(
          """
          zero one two three four five six seven eight nine ten eleven twelve twenty hundred \
          thousand million billion trillion dozen half halve third quarter fourth fifth sixth \
          seventh eighth ninth tenth hundredth thousandth squared cubed doubled factorial root \
          power plus minus negative divided over mod modulo less fewer than least most above below \
          under or nor not no never but if unless versus vs except maybe perhaps probably possibly \
          guess seems is was has does this as wrong incorrect false yes always sometimes besides \
          approx""");

  private static final Set<String> COUNTABLE = set("quarters roots zeros");

  private static final Pattern HAN_NUMBERS_AND_DOUBTS =
      Pattern.compile("[零一二两三四五六七八九十百千万亿半或不非也上下]|左右|分之");

  private Units() {}

  static boolean isMeasure(String word) {
    return MEASURES.containsKey(word)
        || RATES.containsKey(word)
        || (word.length() > 2 && MEASURES.containsKey(singular(word)));
  }

  /** Whether the words could be a unit at all. */
  static boolean couldBeUnit(List<String> words) {
    for (String word : words) {
      if (!isMeasure(word)
          && !COUNTABLE.contains(word)
          && (NOT_UNITS.contains(word)
              || NOT_UNITS.contains(singular(word))
              || HAN_NUMBERS_AND_DOUBTS.matcher(word).find())) {
        return false;
      }
    }
    // "3 times" is a count, and "3 times pi" a product.
    int times = words.indexOf("times");
    return words.size() <= 6
        && (times < 0 || times == words.size() - 1 || words.get(times + 1).equals("per"));
  }

  /** Whether a word in it is known to measure or count, so that the reference need not have it. */
  static boolean isKnown(String unit) {
    return WORDS
        .splitToStream(unit)
        .anyMatch(
            word ->
                isMeasure(word)
                    || word.startsWith("_")
                    || PLURAL.matcher(word).matches()
                    || IRREGULAR_PLURALS.contains(word)
                    || Character.isIdeographic(word.charAt(0)));
  }

  /** Units are never converted: they agree if they name the same measures, or else one thing. */
  static boolean agree(String first, String second) {
    List<String> measures = measures(first);
    List<String> others = measures(second);
    if (measures.isEmpty() && others.isEmpty()) {
      return !Collections.disjoint(singulars(first), singulars(second));
    }
    // "$18" and "18 dollars a day", or "25°" and "25° C".
    return measures.equals(others) || leads(measures, others) || leads(others, measures);
  }

  private static boolean leads(List<String> sign, List<String> measures) {
    return (sign.equals(List.of("dollar")) || sign.equals(List.of("°")))
        && measures.indexOf(sign.get(0)) == 0;
  }

  static boolean isPercent(String unit) {
    return measures(unit).equals(List.of("%"));
  }

  private static List<String> measures(String unit) {
    List<String> measures = new ArrayList<>();
    List<String> words = WORDS.splitToList(unit);
    for (int at = 0; at < words.size(); at++) {
      String word = words.get(at);
      String measure = MEASURES.getOrDefault(word, MEASURES.get(singular(word)));
      boolean preposition = word.equals("in") && at < words.size() - 1 && at > 0;
      if (measure == null || preposition) {
        measures.addAll(RATES.getOrDefault(word, List.of()));
      } else if (measures.isEmpty() || !measures.get(measures.size() - 1).equals(measure)) {
        measures.add(measure);
      }
    }
    return measures;
  }

  private static List<String> singulars(String unit) {
    return WORDS.splitToStream(unit).map(Units::singular).toList();
  }

  private static String singular(String word) {
    return word.endsWith("s") ? word.substring(0, word.length() - 1) : word;
  }
}
