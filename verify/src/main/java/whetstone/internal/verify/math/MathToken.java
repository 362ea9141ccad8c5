package whetstone.internal.verify.math;

import com.google.common.base.CharMatcher;

/** One token of an answer, in its canonical spelling. */
record MathToken(Category category, String text) {
  static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');
  static final MathToken END = new MathToken(Category.SYMBOL, "");

  enum Category {
    NUMBER,
    /** A variable or a constant. */
    LETTER,
    /** Prose, such as a unit. */
    WORD,
    FUNCTION,
    /** An operator, a bracket, a command or anything unknown. */
    SYMBOL
  }

  boolean is(Category other) {
    return category == other;
  }

  boolean isWhole() {
    return category == Category.NUMBER && DIGIT.matchesAllOf(text);
  }
}
