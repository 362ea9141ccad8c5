package whetstone.internal.verify.math;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * A node in the syntax tree of an answer.
 *
 * @param size the nodes in this tree, which is limited because each ± doubles it
 */
record MathNode(Kind kind, String text, List<MathNode> parts, int size, boolean isConstant) {
  private static final int MAX_NODES = 2000;

  enum Kind {
    /** The text is a decimal. */
    NUMBER,
    VARIABLE,
    /** The text is pi, e, i or ∞. */
    CONSTANT,
    SUM,
    PRODUCT,
    QUOTIENT,
    POWER,
    NEGATIVE,
    /** The text is ± or ∓. None is left once a list has been parsed. */
    EITHER_SIGN,
    /** The text names a function that we know. */
    FUNCTION,
    /** The text names a function that we do not, as in f(x). */
    CALL,
    /** The text is the unit's words. */
    QUANTITY,
    /** The text has one character for each of the relations between the parts. */
    RELATION,
    /** An exact value, and a decimal that is given for it after ≈. */
    ROUNDED,
    /**
     * A point or an interval, whose text is its two brackets; or a ratio, whose text is a colon.
     */
    TUPLE,
    /** The parts are rows, as tuples. */
    MATRIX,
    /** Items in no order. The text is "or" if that word joins them. */
    LIST,
    UNION,
    DIFFERENCE
  }

  static MathNode of(Kind kind, String text, List<MathNode> parts) {
    int size = 1;
    boolean constant = kind != Kind.VARIABLE && kind != Kind.CALL;
    for (MathNode part : parts) {
      size += part.size;
      constant &= part.isConstant;
    }
    NoValueException.unless(size <= MAX_NODES);
    return new MathNode(kind, text, parts, size, constant);
  }

  static MathNode of(Kind kind, String text, MathNode... parts) {
    return of(kind, text, List.of(parts));
  }

  static MathNode of(Kind kind, MathNode... parts) {
    return of(kind, "", parts);
  }

  static MathNode number(Object decimal) {
    return of(Kind.NUMBER, decimal.toString());
  }

  MathNode first() {
    return parts.get(0);
  }

  MathNode last() {
    return parts.get(parts.size() - 1);
  }

  boolean is(Kind other) {
    return kind == other;
  }

  boolean is(Kind other, String withText) {
    return kind == other && text.equals(withText);
  }

  boolean has(Predicate<MathNode> test) {
    if (test.test(this)) {
      return true;
    }
    for (MathNode part : parts) {
      if (part.has(test)) {
        return true;
      }
    }
    return false;
  }

  /** An integer, a decimal or a fraction of them, with any sign. */
  boolean isPlain() {
    return switch (kind) {
      case NUMBER -> true;
      case NEGATIVE, QUOTIENT -> first().isPlain() && (parts.size() == 1 || last().isPlain());
      default -> false;
    };
  }

  /** What may stand before "=" to say what a value is the value of: x, f(x) or (x, y). */
  boolean isName() {
    return is(Kind.VARIABLE)
        || is(Kind.CALL)
        || (is(Kind.TUPLE) && parts.stream().allMatch(MathNode::isName));
  }

  /** Is written by hand because a record's generated method is slow on its first call. */
  @Override
  public boolean equals(Object other) {
    return other instanceof MathNode node
        && kind == node.kind
        && text.equals(node.text)
        && parts.equals(node.parts);
  }

  @Override
  public int hashCode() {
    return 31 * text.hashCode() + parts.hashCode();
  }

  /** This tree with other expressions in place of some variables. */
  MathNode replace(Map<MathNode, MathNode> variables) {
    if (isConstant || is(Kind.VARIABLE)) {
      return isConstant ? this : variables.getOrDefault(this, this);
    }
    return of(kind, text, parts.stream().map(part -> part.replace(variables)).toList());
  }

  Set<String> variables() {
    Set<String> names = new TreeSet<>();
    addVariables(names);
    return names;
  }

  private void addVariables(Set<String> names) {
    if (is(Kind.VARIABLE)) {
      names.add(text);
    }
    for (MathNode part : parts) {
      part.addVariables(names);
    }
  }
}
