package whetstone.internal.verify.math;

/** One piece of an answer, in the one spelling that stands for all of its spellings. */
record Token(Type type, String text) {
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
    return type == Type.NUMBER && text.chars().allMatch(Character::isDigit);
  }
}
