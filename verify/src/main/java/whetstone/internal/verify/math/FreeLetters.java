package whetstone.internal.verify.math;

import com.google.common.collect.Collections2;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import whetstone.internal.verify.math.MathNode.Kind;

/**
 * Renames the letters of an answer that its writer was free to choose: a function's argument, a
 * constant of integration, or the parameter of a family of solutions. Any other letter may come
 * from the question, and so keeps its name.
 */
final class FreeLetters {
  private static final int MAX_LETTERS = 3;
  private static final Pattern CONSTANT = Pattern.compile("[CcKk](?:_\\d)?");

  private FreeLetters() {}

  /**
   * Returns {@code given} with the wanted answer's letters, in each way that they can be paired.
   *
   * @param wantedDeclared the letters of a clause such as "for any integer k"
   */
  static List<MathNode> renamings(
      MathNode wanted, Set<String> wantedDeclared, MathNode given, Set<String> givenDeclared) {
    if (wanted.isConstant() || given.isConstant()) {
      return List.of();
    }
    MathNode aligned = withArgumentOf(wanted, given);
    List<MathNode> renamings =
        new ArrayList<>(aligned.equals(given) ? List.of() : List.of(aligned));
    List<String> mine = parametersOnlyIn(wanted, aligned);
    List<String> theirs = parametersOnlyIn(aligned, wanted);
    if (mine.isEmpty() || mine.size() != theirs.size() || mine.size() > MAX_LETTERS) {
      return renamings;
    }
    boolean family = wanted.has(node -> node.is(Kind.TUPLE) || node.is(Kind.CALL));
    boolean free =
        wantedDeclared.containsAll(mine)
            || (family && givenDeclared.containsAll(theirs))
            || (mine.stream().allMatch(letter -> isFreeByCustom(letter, wanted))
                && theirs.stream()
                    .allMatch(
                        letter ->
                            givenDeclared.contains(letter)
                                || isFreeByCustom(letter, aligned)
                                || CONSTANT.matcher(letter).matches()));
    if (free) {
      for (List<String> order : Collections2.permutations(mine)) {
        renamings.add(renamed(aligned, theirs, order));
      }
    }
    return renamings;
  }

  private static MathNode withArgumentOf(MathNode wanted, MathNode given) {
    List<String> mine = arguments(wanted);
    List<String> theirs = arguments(given);
    return mine.size() == 1 && theirs.size() == 1 && !given.variables().contains(mine.get(0))
        ? renamed(given, theirs, mine)
        : given;
  }

  /** The arguments of the functions that an answer defines. */
  private static List<String> arguments(MathNode answer) {
    return leftSides(answer)
        .flatMap(side -> side.is(Kind.TUPLE) ? side.parts().stream() : Stream.of(side))
        .filter(side -> side.is(Kind.CALL) && side.first().is(Kind.VARIABLE))
        .map(call -> call.first().text())
        .distinct()
        .toList();
  }

  private static Stream<MathNode> leftSides(MathNode answer) {
    if (answer.is(Kind.LIST)) {
      return answer.parts().stream().flatMap(FreeLetters::leftSides);
    }
    return answer.is(Kind.RELATION, "=") && answer.first().isName()
        ? Stream.of(answer.first())
        : Stream.empty();
  }

  private static List<String> parametersOnlyIn(MathNode answer, MathNode other) {
    Set<String> letters = answer.variables();
    letters.removeAll(other.variables());
    leftSides(answer).forEach(side -> letters.removeAll(side.variables()));
    return List.copyOf(letters);
  }

  /** The C of "x^2 + C" and of "f(x) = Cx", the c_1 of "c_1 e^x", and the k of "kπ". */
  private static boolean isFreeByCustom(String letter, MathNode answer) {
    MathNode variable = MathNode.of(Kind.VARIABLE, letter);
    Set<String> others = answer.variables();
    others.remove(letter);
    if (letter.matches("[kn]")) {
      return answer.has(
              node ->
                  node.is(Kind.PRODUCT)
                      && node.has(variable::equals)
                      && node.has(factor -> factor.is(Kind.CONSTANT, "pi")))
          && leftSides(answer)
              .flatMap(side -> side.variables().stream())
              .toList()
              .containsAll(others);
    }
    // Beside a and b, or A and B, a c is the third of them.
    return letter.matches("[Cc](?:_\\d)?")
        && others.stream()
            .noneMatch(other -> other.matches(letter.startsWith("C") ? "[AB].*" : "[ab].*"))
        && others.stream().anyMatch(other -> other.matches("[xytunθ]|theta"));
  }

  private static MathNode renamed(MathNode node, List<String> from, List<String> to) {
    Map<MathNode, MathNode> variables = new HashMap<>();
    for (int index = 0; index < from.size(); index++) {
      variables.put(
          MathNode.of(Kind.VARIABLE, from.get(index)), MathNode.of(Kind.VARIABLE, to.get(index)));
    }
    return node.replace(variables);
  }
}
