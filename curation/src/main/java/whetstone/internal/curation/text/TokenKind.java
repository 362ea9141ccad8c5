package whetstone.internal.curation.text;

/** The role of a token in a problem's text. */
public enum TokenKind {
  WORD,
  /** A word that asks for something, such as "find". */
  ASKING,
  NEGATION,
  /** A word for an operator, such as "minus". */
  RELATION,
  /** A word for a number. */
  NUMERAL,
  NUMBER,
  /** Joins its neighbours into one formula. */
  OPERATOR,
  /** A bracket, a LaTeX command or any other mark. */
  SYMBOL,
  /** Punctuation or spacing, which makes no token. */
  IGNORED,
  /** A LaTeX command that sets a font. Neither it nor its braces make a token. */
  STYLE;

  public boolean isNumber() {
    return this == NUMBER || this == NUMERAL;
  }

  /** Whether it is prose, and not part of a formula. */
  public boolean isWord() {
    return compareTo(NUMERAL) <= 0;
  }
}
