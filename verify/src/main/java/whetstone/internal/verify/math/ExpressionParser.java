package whetstone.internal.verify.math;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import whetstone.internal.verify.math.Node.Kind;
import whetstone.internal.verify.math.Token.Category;

/** Parses arithmetic by recursive descent. It never backtracks, so its work is linear. */
abstract class ExpressionParser {
  private static final int DEEPEST = 40;
  private static final Set<String> OPENERS = Vocabulary.set("( [ { ⌊ ⌈ √ \\frac \\binom \\begin ∞");
  private static final Set<String> CURRENCIES = Vocabulary.set("\\$ € £ ¥ ₹");

  final Tokens tokens;

  /** The signs of units that were met inside the present value, as in -$5 or 180°/7. */
  final List<String> signs = new ArrayList<>();

  private int depth;
  private int angles;
  private int bars;

  ExpressionParser(List<Token> tokens) {
    this.tokens = new Tokens(tokens);
  }

  /** Whatever starts with a bracket, or is otherwise more than a number. */
  abstract Node structure();

  Node sum() {
    List<Node> terms = new ArrayList<>();
    do {
      terms.add(signed(true));
    } while (tokens.atAny("+-±∓"));
    return terms.size() == 1 ? terms.get(0) : Node.of(Kind.SUM, "", terms);
  }

  /** Any signs, and then a whole term or a single factor. */
  private Node signed(boolean term) {
    boolean negative = false;
    while (tokens.atAny("+-")) {
      negative ^= tokens.next().text().equals("-");
    }
    String either = tokens.atAny("±∓") ? tokens.next().text() : "";
    Node value = term ? term() : power();
    value = either.isEmpty() ? value : Node.of(Kind.EITHER_SIGN, either, value);
    return negative ? distribute(Node.number(-1), value, Node.of(Kind.NEGATIVE, value)) : value;
  }

  /** From left to right, so 1/2x is x/2. */
  private Node term() {
    List<Node> factors = new ArrayList<>(List.of(power()));
    while (true) {
      if (tokens.take("/")) {
        factors = new ArrayList<>(List.of(Node.of(Kind.QUOTIENT, product(factors), signed(false))));
      } else if (tokens.take("*")) {
        factors.add(signed(false));
      } else if (atFactor()) {
        factors.add(power());
      } else {
        return product(factors);
      }
    }
  }

  private static Node product(List<Node> factors) {
    if (factors.size() == 1) {
      return factors.get(0);
    }
    Node product = Node.of(Kind.PRODUCT, "", factors);
    return factors.size() == 2 ? distribute(factors.get(0), factors.get(1), product) : product;
  }

  /** Multiplies each entry if {@code matrix} is one. */
  private static Node distribute(Node factor, Node matrix, Node otherwise) {
    if (!matrix.is(Kind.MATRIX)) {
      return otherwise;
    }
    List<Node> rows = new ArrayList<>();
    for (Node row : matrix.parts()) {
      // The sum marks the product as ours, and not as arithmetic that the writer left undone.
      List<Node> entries =
          row.parts().stream()
              .map(entry -> Node.of(Kind.PRODUCT, Node.of(Kind.SUM, factor), entry))
              .toList();
      rows.add(Node.of(Kind.TUPLE, row.text(), entries));
    }
    return Node.of(Kind.MATRIX, "", rows);
  }

  private boolean atFactor() {
    Token next = tokens.peek(0);
    return switch (next.category()) {
      // "1 2" and "x2" are no products.
      case NUMBER -> tokens.peek(-1).is(Category.SYMBOL) && !tokens.peek(-1).text().equals("°");
      case LETTER, FUNCTION -> true;
      case WORD -> false;
      case SYMBOL -> OPENERS.contains(next.text()) || (bars == 0 && tokens.at("|"));
    };
  }

  private Node power() {
    NoValue.unless(++depth <= DEEPEST);
    Node value = primary();
    if (tokens.take("!")) {
      value = Node.of(Kind.FUNCTION, "!", value);
    }
    if (tokens.take("^")) {
      value = Node.of(Kind.POWER, value, exponent());
    }
    if (tokens.take("°")) {
      if (angles > 0) {
        Node degree = Node.of(Kind.QUOTIENT, Node.of(Kind.CONSTANT, "pi"), Node.number(180));
        value = Node.of(Kind.PRODUCT, value, degree);
      } else {
        signs.add("°");
      }
    }
    depth--;
    return value;
  }

  private Node exponent() {
    if (tokens.at("{")) {
      return argument();
    }
    // Not primary(), which would read x^2\frac{1}{2} as a mixed number.
    return tokens.peek(0).is(Category.NUMBER) && !tokens.peek(1).text().equals("^")
        ? Node.number(tokens.next().text())
        : signed(false);
  }

  private Node primary() {
    if (CURRENCIES.contains(tokens.peek(0).text())) {
      signs.add(tokens.next().text().replace("\\$", "dollar"));
      return signed(false);
    }
    if (tokens.peek(0).is(Category.NUMBER)) {
      return number();
    }
    if (tokens.peek(0).is(Category.LETTER)) {
      return letter();
    }
    if (tokens.peek(0).is(Category.FUNCTION)) {
      return function(tokens.next().text());
    }
    if (tokens.take("\\frac")) {
      return Node.of(Kind.QUOTIENT, argument(), argument());
    }
    if (tokens.take("\\binom")) {
      return Node.of(Kind.FUNCTION, "binom", argument(), argument());
    }
    if (tokens.take("√")) {
      Node index = tokens.take("[") ? until("]") : Node.number(2);
      Node radicand =
          tokens.peek(0).is(Category.NUMBER) ? Node.number(tokens.next().text()) : inner();
      return Node.of(Kind.POWER, radicand, Node.of(Kind.QUOTIENT, Node.number(1), index));
    }
    if (tokens.take("|")) {
      bars++;
      Node inside = until("|");
      bars--;
      return Node.of(Kind.FUNCTION, "abs", inside);
    }
    if (tokens.take("⌊")) {
      return Node.of(Kind.FUNCTION, "floor", until("⌋"));
    }
    if (tokens.take("⌈")) {
      return Node.of(Kind.FUNCTION, "ceil", until("⌉"));
    }
    if (tokens.take("∞")) {
      return Node.of(Kind.CONSTANT, "∞");
    }
    int outerBars = bars;
    bars = 0;
    Node structure = structure();
    bars = outerBars;
    return structure;
  }

  private Node inner() {
    NoValue.unless(++depth <= DEEPEST);
    Node inner = tokens.take("{") ? until("}") : primary();
    depth--;
    return inner;
  }

  private Node until(String closing) {
    Node inside = sum();
    tokens.expect(closing);
    return inside;
  }

  /** A command's argument, which without braces is one digit, as in \frac12. */
  private Node argument() {
    return tokens.peek(0).is(Category.NUMBER) ? Node.number(tokens.nextDigit()) : inner();
  }

  private Node number() {
    Token number = tokens.next();
    if (tokens.at("\\overline") || (tokens.at(".") && tokens.peek(1).text().equals("\\overline"))) {
      NoValue.unless(tokens.take(".") == number.isWhole());
      tokens.expect("\\overline");
      return repeating(new BigDecimal(number.text()), whole(argument()));
    }
    if (tokens.take("_")) {
      signs.add("_" + whole(tokens.at("{") ? argument() : Node.number(tokens.next().text())));
    } else if (number.isWhole() && tokens.atWholeFraction()) {
      boolean command = tokens.take("\\frac");
      String top = whole(command ? argument() : Node.number(tokens.next().text()));
      NoValue.unless(command || tokens.take("/"));
      BigInteger bottom =
          new BigInteger(whole(command ? argument() : Node.number(tokens.next().text())));
      return Node.of(
          Kind.QUOTIENT,
          Node.number(new BigInteger(number.text()).multiply(bottom).add(new BigInteger(top))),
          Node.number(bottom));
    }
    return Node.number(number.text());
  }

  private static Node repeating(BigDecimal head, String period) {
    BigDecimal nines = new BigDecimal("9".repeat(period.length()));
    BigDecimal top = head.multiply(nines).add(new BigDecimal(period).movePointLeft(head.scale()));
    return Node.of(Kind.QUOTIENT, Node.number(top), Node.number(nines));
  }

  private static String whole(Node node) {
    NoValue.unless(
        node.is(Kind.NUMBER)
            && !node.text().isEmpty()
            && new Token(Category.NUMBER, node.text()).isWhole());
    return node.text();
  }

  private Node letter() {
    String name = tokens.next().text();
    if (tokens.take("_")) {
      name += "_" + tokens.nextGroup();
    }
    boolean usual = name.equals("f") || name.equals("g");
    while (tokens.take("'")) {
      name += "'";
    }
    if (usual && tokens.takeAll("^", "{", "-", "1", "}")) {
      name += "^-1";
    }
    boolean defined = tokens.peek(2).text().equals(")") && tokens.peek(3).text().equals("=");
    if ((usual || defined) && tokens.at("(")) {
      return Node.of(Kind.CALL, name, inner());
    }
    boolean constant = name.equals("pi") || name.equals("e") || name.equals("i");
    return Node.of(constant ? Kind.CONSTANT : Kind.VARIABLE, name);
  }

  private Node function(String name) {
    boolean circular = Evaluator.OF_ANGLES.contains(name);
    Node base = Node.number(10);
    if (name.equals("log") && tokens.take("_")) {
      base = tokens.take("10") ? Node.number(10) : argument();
    }
    boolean inverse = circular && tokens.takeAll("^", "{", "-", "1", "}");
    Node exponent = tokens.take("^") ? exponent() : null;
    int angle = circular && !inverse ? 1 : 0;
    angles += angle;
    List<Node> factors = new ArrayList<>();
    if (tokens.at("(") || tokens.at("{")) {
      factors.add(inner());
    } else {
      do {
        factors.add(signed(false));
      } while (atFactor() && !tokens.peek(0).is(Category.FUNCTION));
    }
    angles -= angle;
    Node value =
        name.equals("log") || name.equals("lg")
            ? Node.of(
                Kind.QUOTIENT,
                Node.of(Kind.FUNCTION, "ln", product(factors)),
                Node.of(Kind.FUNCTION, "ln", base))
            : Node.of(Kind.FUNCTION, inverse ? "arc" + name : name, product(factors));
    return exponent == null ? value : Node.of(Kind.POWER, value, exponent);
  }
}
