package whetstone.internal.curation.text;

/**
 * A word, number or operator in its folded spelling.
 *
 * @param start its offset in {@link Tokens#text()}
 * @param sentence the number of its sentence or line
 */
public record Token(String spelling, int start, int end, int sentence) {
  public boolean isWord() {
    return Character.isLetter(spelling.codePointAt(0));
  }

  /** Whether it joins its neighbours into one formula. */
  public boolean isOperator() {
    return spelling.length() == 1 && "+-*/^_<>≤≥≠".contains(spelling);
  }
}
