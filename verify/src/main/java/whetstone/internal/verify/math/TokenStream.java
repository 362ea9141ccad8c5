package whetstone.internal.verify.math;

import java.util.ArrayList;
import java.util.List;
import whetstone.internal.verify.math.MathToken.Category;

/** Lets a parser look ahead in a list of tokens and consume them. */
final class TokenStream {
  private final List<MathToken> tokens;
  private int at;

  TokenStream(List<MathToken> tokens) {
    this.tokens = new ArrayList<>(tokens);
  }

  MathToken peek(int ahead) {
    return at + ahead >= 0 && at + ahead < tokens.size() ? tokens.get(at + ahead) : MathToken.END;
  }

  MathToken next() {
    NoValueException.unless(at < tokens.size());
    return tokens.get(at++);
  }

  boolean at(String text) {
    return peek(0).text().equals(text);
  }

  /** Whether the next token is one of these characters. */
  boolean atAny(String characters) {
    return peek(0).text().length() == 1 && characters.contains(peek(0).text());
  }

  boolean take(String text) {
    boolean found = at(text);
    at += found ? 1 : 0;
    return found;
  }

  boolean takeAll(String... texts) {
    for (int ahead = 0; ahead < texts.length; ahead++) {
      if (!peek(ahead).text().equals(texts[ahead])) {
        return false;
      }
    }
    at += texts.length;
    return true;
  }

  void expect(String text) {
    NoValueException.unless(take(text));
  }

  /** The first digit of the next number, whose other digits stay to be read. */
  String nextDigit() {
    String digits = peek(0).text();
    if (digits.length() == 1) {
      return next().text();
    }
    NoValueException.unless(peek(0).isWhole());
    tokens.set(at, new MathToken(Category.NUMBER, digits.substring(1)));
    return digits.substring(0, 1);
  }

  /** The text of the next token, or of all up to the closing brace if it is an opening one. */
  String nextGroup() {
    if (!take("{")) {
      return next().text();
    }
    StringBuilder group = new StringBuilder();
    while (!take("}")) {
      group.append(next().text());
    }
    return group.toString();
  }

  /** Whether a fraction of two integers is next, which after an integer makes a mixed number. */
  boolean atWholeFraction() {
    if (!at("\\frac")) {
      return peek(0).isWhole() && peek(1).text().equals("/") && peek(2).isWhole();
    }
    if (peek(1).isWhole() && peek(1).text().length() == 2) {
      return true;
    }
    int numerator = wholeArgument(1);
    return numerator > 0 && wholeArgument(1 + numerator) > 0;
  }

  /** How many tokens the integer argument there has, or 0 if there is none. */
  private int wholeArgument(int ahead) {
    boolean braced =
        peek(ahead).text().equals("{")
            && peek(ahead + 1).isWhole()
            && peek(ahead + 2).text().equals("}");
    return braced ? 3 : peek(ahead).isWhole() ? 1 : 0;
  }
}
