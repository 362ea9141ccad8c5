package whetstone.internal.jobs.decontam;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import whetstone.internal.model.Policy;
import whetstone.internal.model.Request;
import whetstone.internal.model.Sampling;

/** Asks a language model whether two problems are one. */
final class Judge {
  private static final int LONGEST_TEXT = 2000;
  private static final Sampling GREEDY = new Sampling(256, 0, 1);
  private static final Pattern RULING =
      Pattern.compile("(?is)(?:.*</think>)?+\\W*+(?:answer:\\W*+)?(yes|no)\\b.*");
  private static final String QUESTION =
      """
      Do these two problems give the same facts and ask the same question, perhaps in other words?

      First problem:
      %s

      Second problem:
      %s

      Reply with only yes or no.""";

  private Judge() {}

  /** Empty if the reply is neither yes nor no. */
  static Optional<Boolean> same(Policy model, String one, String other) {
    String question =
        QUESTION.formatted(
            StringUtils.abbreviate(one, LONGEST_TEXT), StringUtils.abbreviate(other, LONGEST_TEXT));
    Request request =
        new Request(List.of(Map.of("role", "user", "content", question)), List.of(0L));
    Matcher ruling =
        RULING.matcher(model.generate(List.of(request), GREEDY).get(0).join().get(0).text());
    return ruling.matches()
        ? Optional.of(ruling.group(1).equalsIgnoreCase("yes"))
        : Optional.empty();
  }
}
