package whetstone.internal.verify.math;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import whetstone.internal.verify.math.MathNode.Kind;
import whetstone.internal.verify.math.MathToken.Category;

/** Parses what is built from expressions: quantities, relations, lists, intervals and matrices. */
final class AnswerParser extends ExpressionParser {
  private static final int MAX_FREE_SIGNS = 3;
  private static final Set<String> ADVERBS = LatexVocabulary.set("approximately about exactly ≈ =");
  private static final Set<String> NUMBERED =
      LatexVocabulary.set("case solution sequence part pair set");
  private static final Set<String> MATRICES =
      LatexVocabulary.set("pmatrix bmatrix matrix smallmatrix array");
  private static final Map<String, Integer> MAGNITUDES =
      Map.of(
          "hundred", 2, "thousand", 3, "million", 6, "billion", 9, "trillion", 12, "万", 4, "亿", 8);

  private int systems;

  private AnswerParser(List<MathToken> tokens) {
    super(tokens);
  }

  /** Empty if the tokens are not mathematics that we can read. */
  static Optional<MathNode> parse(List<MathToken> tokens) {
    AnswerParser parser = new AnswerParser(tokens);
    try {
      if (ADVERBS.contains(parser.tokens.peek(0).text())) {
        parser.tokens.next();
      }
      MathNode answer = parser.list();
      return parser.tokens.at("") ? Optional.of(answer) : Optional.empty();
    } catch (NoValueException e) {
      return Optional.empty();
    }
  }

  /** One item alone, or a list of several. */
  private MathNode list() {
    List<MathNode> items = new ArrayList<>();
    boolean or = false;
    boolean more = true;
    while (more) {
      items.addAll(withEachSign(relation()));
      more =
          tokens.take(",")
              || tokens.take(";")
              || tokens.take("、")
              || (systems > 0 && tokens.take("\\\\") && !tokens.at("\\end"));
      or |= tokens.at("or");
      if (tokens.take("or") || tokens.take("and")) {
        more = true;
      }
    }
    return items.size() == 1
        ? items.get(0)
        : MathNode.of(Kind.LIST, or ? "or" : "", Assignments.solutions(items));
  }

  /** The signs of ±1 ± i are free, but a ∓ ties them all together. */
  private static List<MathNode> withEachSign(MathNode item) {
    int signs = countSigns(item);
    if (signs == 0) {
      return List.of(item);
    }
    NoValueException.unless(signs <= MAX_FREE_SIGNS);
    int all = (1 << signs) - 1;
    int step = item.has(node -> node.is(Kind.EITHER_SIGN, "∓")) ? all : 1;
    List<MathNode> items = new ArrayList<>();
    for (int choice = 0; choice <= all; choice += step) {
      items.add(withSigns(item, choice));
    }
    return items;
  }

  private static int countSigns(MathNode node) {
    int signs = node.is(Kind.EITHER_SIGN) ? 1 : 0;
    for (MathNode part : node.parts()) {
      signs += countSigns(part);
    }
    return signs;
  }

  /** Each sign in turn takes the next bit of {@code choice}. */
  private static MathNode withSigns(MathNode node, int choice) {
    if (node.is(Kind.EITHER_SIGN)) {
      MathNode value = withSigns(node.first(), choice >> 1);
      boolean negative = (choice % 2 == 1) == node.text().equals("±");
      return MathNode.of(Kind.SUM, negative ? MathNode.of(Kind.NEGATIVE, value) : value);
    }
    List<MathNode> parts = new ArrayList<>();
    for (MathNode part : node.parts()) {
      int signs = countSigns(part);
      parts.add(signs == 0 ? part : withSigns(part, choice));
      choice >>= signs;
    }
    return MathNode.of(node.kind(), node.text(), parts);
  }

  private MathNode relation() {
    Optional<MathNode> name = variableName();
    List<MathNode> sides = new ArrayList<>(List.of(name.orElseGet(this::union)));
    StringBuilder relations = new StringBuilder();
    if (name.isPresent() && tokens.take(":")) {
      relations.append('=');
      sides.add(union());
    }
    while (tokens.atAny("=≠<>≤≥∈≈")) {
      String relation = tokens.next().text();
      int last = sides.size() - 1;
      if (relation.equals("≈") && sides.get(last).isConstant()) {
        sides.set(last, MathNode.of(Kind.ROUNDED, sides.get(last), union()));
      } else {
        relations.append(relation.equals("∈") || relation.equals("≈") ? "=" : relation);
        sides.add(union());
      }
    }
    return sides.size() == 1
        ? sides.get(0)
        : MathNode.of(Kind.RELATION, relations.toString(), sides);
  }

  /** The words of "Total area = 5" or "Case 1: 5", as the name of a variable. */
  private Optional<MathNode> variableName() {
    List<String> words = new ArrayList<>();
    while (tokens.peek(words.size()).is(Category.WORD)) {
      words.add(tokens.peek(words.size()).text().toLowerCase(Locale.ROOT));
    }
    if (!words.isEmpty()
        && tokens.peek(words.size()).isWhole()
        && tokens.peek(words.size() + 1).text().equals(":")
        && NUMBERED.contains(words.get(0))) {
      words.add(tokens.peek(words.size()).text());
    }
    if (words.isEmpty() || !tokens.peek(words.size()).text().matches("[=:]")) {
      return Optional.empty();
    }
    NoValueException.unless(Units.couldBeUnit(words));
    words.forEach(word -> tokens.next());
    return Optional.of(MathNode.of(Kind.VARIABLE, String.join(" ", words)));
  }

  private MathNode union() {
    List<MathNode> parts = new ArrayList<>(List.of(quantity()));
    while (tokens.take("∪")) {
      parts.add(quantity());
    }
    // In "A - \{1\}" the minus sign takes a set away.
    MathNode last = parts.get(parts.size() - 1);
    if (last.is(Kind.SUM)
        && last.parts().size() == 2
        && last.last().is(Kind.NEGATIVE)
        && last.last().first().is(Kind.LIST)) {
      parts.set(parts.size() - 1, last.first());
      return MathNode.of(Kind.DIFFERENCE, MathNode.of(Kind.UNION, "", parts), last.last().first());
    }
    MathNode union = parts.size() == 1 ? parts.get(0) : MathNode.of(Kind.UNION, "", parts);
    return tokens.take("∖") ? MathNode.of(Kind.DIFFERENCE, union, quantity()) : union;
  }

  private MathNode quantity() {
    int outer = signs.size();
    List<MathNode> parts = new ArrayList<>();
    do {
      parts.add(sum());
    } while (tokens.take(":"));
    MathNode value = parts.size() == 1 ? parts.get(0) : MathNode.of(Kind.TUPLE, ":", parts);
    Integer magnitude = MAGNITUDES.get(tokens.peek(0).text());
    if (magnitude != null && value.isPlain()) {
      tokens.next();
      value =
          MathNode.of(
              Kind.QUOTIENT, value, MathNode.number(BigDecimal.ONE.movePointLeft(magnitude)));
    }
    List<String> inner = signs.subList(outer, signs.size());
    List<String> words = new ArrayList<>(inner);
    inner.clear();
    unit(words);
    NoValueException.unless(Units.couldBeUnit(words));
    return words.isEmpty() ? value : MathNode.of(Kind.QUANTITY, String.join(" ", words), value);
  }

  private void unit(List<String> words) {
    int signed = words.size();
    while (true) {
      boolean begun = words.size() > signed;
      MathToken next = tokens.peek(0);
      if (next.is(Category.WORD) || tokens.atAny("%€£¥¢") || tokens.at("\\$")) {
        String word = tokens.next().text().toLowerCase(Locale.ROOT).replace("\\$", "dollar");
        int last = words.size() - 1;
        if (begun && word.matches("squared|cubed") && Units.isMeasure(words.get(last))) {
          words.add(last, word.equals("squared") ? "square" : "cubic");
        } else {
          words.add(word);
        }
      } else if (begun && tokens.take("^")) {
        String power = tokens.nextGroup();
        NoValueException.unless(power.equals("2") || power.equals("3"));
        words.add(words.size() - 1, power.equals("2") ? "square" : "cubic");
      } else if (begun
          && (tokens.atAny("/.-") || tokens.at("a"))
          && tokens.peek(1).is(Category.WORD)) {
        // km/h, sq. ft, dollars a day.
        words.add(tokens.next().text().equals(".") ? "." : "per");
      } else {
        return;
      }
    }
  }

  @Override
  MathNode structure() {
    if (tokens.take("∅") || tokens.takeAll("\\{", "\\}")) {
      return MathNode.of(Kind.LIST);
    }
    if (tokens.take("ℝ")
        || tokens.takeAll("all", "real", "numbers")
        || tokens.takeAll("All", "real", "numbers")) {
      return MathNode.of(
          Kind.TUPLE, "()", IntervalEquivalence.MINUS_INFINITY, IntervalEquivalence.INFINITY);
    }
    if (tokens.take("\\begin")) {
      return matrix();
    }
    if (tokens.take("\\{")) {
      boolean builder = tokens.peek(0).is(Category.LETTER) && tokens.peek(1).text().matches("[|:]");
      if (builder) {
        tokens.next();
        tokens.next();
      }
      MathNode set = list();
      tokens.expect("\\}");
      return builder || set.is(Kind.LIST) ? set : MathNode.of(Kind.LIST, set);
    }
    if (tokens.take("{")) {
      MathNode group = list();
      if (tokens.take("\\over")) {
        group = MathNode.of(Kind.QUOTIENT, group, sum());
      } else if (tokens.take("\\choose")) {
        group = MathNode.of(Kind.FUNCTION, "binom", group, sum());
      }
      tokens.expect("}");
      return group;
    }
    return brackets();
  }

  private MathNode brackets() {
    NoValueException.unless(tokens.atAny("([⟨"));
    String brackets = tokens.next().text();
    List<MathNode> items = new ArrayList<>();
    do {
      items.add(relation());
    } while (tokens.take(",") || tokens.take(";"));
    NoValueException.unless(tokens.atAny(")]⟩"));
    brackets += tokens.next().text();
    boolean paired = List.of("()", "[]", "⟨⟩").contains(brackets);
    NoValueException.unless(paired || items.size() == 2);
    if (items.size() == 1) {
      return items.get(0);
    }
    MathNode assignments = MathNode.of(Kind.LIST, "", items);
    if (Assignments.coordinates(assignments).isPresent()) {
      return assignments;
    }
    // Only with two ends can the brackets tell one interval from another.
    return MathNode.of(
        Kind.TUPLE, items.size() > 2 || brackets.equals("⟨⟩") ? "()" : brackets, items);
  }

  private MathNode matrix() {
    String environment = tokens.nextGroup();
    if (environment.equals("cases")) {
      systems++;
      MathNode equations = list();
      systems--;
      NoValueException.unless(tokens.take("\\end") && tokens.nextGroup().equals(environment));
      return equations;
    }
    NoValueException.unless(MATRICES.contains(environment));
    if (environment.equals("array")) {
      tokens.nextGroup();
    }
    List<MathNode> rows = new ArrayList<>();
    do {
      List<MathNode> row = new ArrayList<>();
      do {
        row.add(quantity());
      } while (tokens.take("&"));
      rows.add(MathNode.of(Kind.TUPLE, "()", row));
    } while (tokens.take("\\\\") && !tokens.at("\\end"));
    tokens.expect("\\end");
    NoValueException.unless(tokens.nextGroup().equals(environment));
    return MathNode.of(Kind.MATRIX, "", rows);
  }
}
