package whetstone.internal.verify.math;

import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import whetstone.internal.verify.math.Node.Kind;
import whetstone.internal.verify.math.Token.Category;

/** Parses what is built from expressions: quantities, relations, lists, intervals and matrices. */
final class AnswerParser extends ExpressionParser {
  private static final int MOST_FREE_SIGNS = 3;
  private static final Set<String> ADVERBS = Vocabulary.set("approximately about exactly ≈ =");
  private static final Set<String> MATRICES =
      Vocabulary.set("pmatrix bmatrix matrix smallmatrix array");
  private static final Map<String, Integer> MAGNITUDES =
      Map.of(
          "hundred", 2, "thousand", 3, "million", 6, "billion", 9, "trillion", 12, "万", 4, "亿", 8);

  private AnswerParser(List<Token> tokens) {
    super(tokens);
  }

  /** Empty if the tokens are not mathematics that we can read. */
  static Optional<Node> parse(List<Token> tokens) {
    AnswerParser parser = new AnswerParser(tokens);
    try {
      if (ADVERBS.contains(parser.tokens.peek(0).text())) {
        parser.tokens.next();
      }
      Node answer = parser.list();
      return parser.tokens.at("") ? Optional.of(answer) : Optional.empty();
    } catch (NoValue e) {
      return Optional.empty();
    }
  }

  /** One item alone, or a list of several. */
  private Node list() {
    List<Node> items = new ArrayList<>();
    boolean or = false;
    boolean more = true;
    while (more) {
      items.addAll(withEachSign(relation()));
      more = tokens.take(",") || tokens.take(";") || tokens.take("、");
      or |= tokens.at("or");
      if (tokens.take("or") || tokens.take("and")) {
        more = true;
      }
    }
    return items.size() == 1 ? items.get(0) : Node.of(Kind.LIST, or ? "or" : "", items);
  }

  /** The signs of ±1 ± i are free, but a ∓ ties them all together. */
  private static List<Node> withEachSign(Node item) {
    int signs = countSigns(item);
    if (signs == 0) {
      return List.of(item);
    }
    NoValue.unless(signs <= MOST_FREE_SIGNS);
    int all = (1 << signs) - 1;
    int step = item.has(node -> node.is(Kind.EITHER_SIGN, "∓")) ? all : 1;
    List<Node> items = new ArrayList<>();
    for (int choice = 0; choice <= all; choice += step) {
      items.add(withSigns(item, choice));
    }
    return items;
  }

  private static int countSigns(Node node) {
    int signs = node.is(Kind.EITHER_SIGN) ? 1 : 0;
    for (Node part : node.parts()) {
      signs += countSigns(part);
    }
    return signs;
  }

  /** Each sign in turn takes the next bit of {@code choice}. */
  private static Node withSigns(Node node, int choice) {
    if (node.is(Kind.EITHER_SIGN)) {
      Node value = withSigns(node.first(), choice >> 1);
      boolean negative = (choice % 2 == 1) == node.text().equals("±");
      return Node.of(Kind.SUM, negative ? Node.of(Kind.NEGATIVE, value) : value);
    }
    List<Node> parts = new ArrayList<>();
    for (Node part : node.parts()) {
      int signs = countSigns(part);
      parts.add(signs == 0 ? part : withSigns(part, choice));
      choice >>= signs;
    }
    return Node.of(node.kind(), node.text(), parts);
  }

  private Node relation() {
    List<Node> sides = new ArrayList<>(List.of(caption().orElseGet(this::union)));
    StringBuilder relations = new StringBuilder();
    while (tokens.atAny("=≠<>≤≥∈≈")) {
      String relation = tokens.next().text();
      int last = sides.size() - 1;
      if (relation.equals("≈") && sides.get(last).isConstant()) {
        sides.set(last, Node.of(Kind.ROUNDED, sides.get(last), union()));
      } else {
        relations.append(relation.equals("∈") || relation.equals("≈") ? "=" : relation);
        sides.add(union());
      }
    }
    return sides.size() == 1 ? sides.get(0) : Node.of(Kind.RELATION, relations.toString(), sides);
  }

  /** The words of "Total area = 5", as the name of a variable. */
  private Optional<Node> caption() {
    List<String> words = new ArrayList<>();
    while (tokens.peek(words.size()).is(Category.WORD)) {
      words.add(tokens.peek(words.size()).text().toLowerCase(Locale.ROOT));
    }
    if (words.isEmpty() || !tokens.peek(words.size()).text().equals("=")) {
      return Optional.empty();
    }
    NoValue.unless(Units.areHarmless(words));
    words.forEach(word -> tokens.next());
    return Optional.of(Node.of(Kind.VARIABLE, String.join(" ", words)));
  }

  private Node union() {
    List<Node> parts = new ArrayList<>(List.of(quantity()));
    while (tokens.take("∪")) {
      parts.add(quantity());
    }
    Node union = parts.size() == 1 ? parts.get(0) : Node.of(Kind.UNION, "", parts);
    return tokens.take("∖") ? Node.of(Kind.DIFFERENCE, union, quantity()) : union;
  }

  private Node quantity() {
    int outer = signs.size();
    List<Node> parts = new ArrayList<>();
    do {
      parts.add(sum());
    } while (tokens.take(":"));
    Node value = parts.size() == 1 ? parts.get(0) : Node.of(Kind.TUPLE, ":", parts);
    Integer magnitude = MAGNITUDES.get(tokens.peek(0).text());
    if (magnitude != null && value.isPlain()) {
      tokens.next();
      value = Node.of(Kind.QUOTIENT, value, Node.number(BigDecimal.ONE.movePointLeft(magnitude)));
    }
    List<String> inner = signs.subList(outer, signs.size());
    List<String> words = new ArrayList<>(inner);
    inner.clear();
    unit(words);
    NoValue.unless(Units.areHarmless(words));
    return words.isEmpty() ? value : Node.of(Kind.QUANTITY, String.join(" ", words), value);
  }

  private void unit(List<String> words) {
    int signed = words.size();
    while (true) {
      boolean begun = words.size() > signed;
      Token next = tokens.peek(0);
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
        NoValue.unless(power.equals("2") || power.equals("3"));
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
  Node structure() {
    if (tokens.take("∅") || tokens.takeAll("\\{", "\\}")) {
      return Node.of(Kind.LIST);
    }
    if (tokens.take("ℝ")
        || tokens.takeAll("all", "real", "numbers")
        || tokens.takeAll("All", "real", "numbers")) {
      return Node.of(Kind.TUPLE, "()", Region.BELOW_ALL, Region.ABOVE_ALL);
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
      Node set = list();
      tokens.expect("\\}");
      return builder || set.is(Kind.LIST) ? set : Node.of(Kind.LIST, set);
    }
    if (tokens.take("{")) {
      Node group = list();
      if (tokens.take("\\over")) {
        group = Node.of(Kind.QUOTIENT, group, sum());
      } else if (tokens.take("\\choose")) {
        group = Node.of(Kind.FUNCTION, "binom", group, sum());
      }
      tokens.expect("}");
      return group;
    }
    return brackets();
  }

  private Node brackets() {
    NoValue.unless(tokens.atAny("([⟨"));
    String brackets = tokens.next().text();
    List<Node> items = new ArrayList<>();
    do {
      items.add(relation());
    } while (tokens.take(",") || tokens.take(";"));
    NoValue.unless(tokens.atAny(")]⟩"));
    brackets += tokens.next().text();
    boolean paired = List.of("()", "[]", "⟨⟩").contains(brackets);
    NoValue.unless(paired || items.size() == 2);
    if (items.size() == 1) {
      return items.get(0);
    }
    // Only with two ends can the brackets tell one interval from another.
    return Node.of(Kind.TUPLE, items.size() > 2 || brackets.equals("⟨⟩") ? "()" : brackets, items);
  }

  private Node matrix() {
    String environment = tokens.nextGroup();
    NoValue.unless(MATRICES.contains(environment));
    if (environment.equals("array")) {
      tokens.nextGroup();
    }
    List<Node> rows = new ArrayList<>();
    do {
      List<Node> row = new ArrayList<>();
      do {
        row.add(quantity());
      } while (tokens.take("&"));
      rows.add(Node.of(Kind.TUPLE, "()", row));
    } while (tokens.take("\\\\") && !tokens.at("\\end"));
    tokens.expect("\\end");
    NoValue.unless(tokens.nextGroup().equals(environment));
    return Node.of(Kind.MATRIX, "", rows);
  }
}
