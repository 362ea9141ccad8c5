package whetstone.internal.verify.math;

import com.google.common.base.CharMatcher;

/** One piece of an answer, in the one spelling that stands for all of its spellings. */
record Token(Type type, String text) {
  static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');
 static final Token END = new Token(Type.SYMBOL, "");

  enum Type {
    NUMBER,
    /** A variable or a constant. */
    LETTER,
    /** Prose, such as a unit. */
    WORD,
    FUNCTION,
    /** An operator, a bracket, a command or anything unknown. */
    SYMBOL
  }

  boolean is(Type other) {
    return type == other;
  }

  boolean isWhole() {
    return type == Type.NUMBER && DIGIT.matchesAllOf(text);
  }
}
