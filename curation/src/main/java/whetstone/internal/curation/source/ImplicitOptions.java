package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableList;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Fields;
import whetstone.internal.core.Hashes;
import whetstone.internal.core.Json;

/** The layouts of multiple choice in which the options themselves say which are right. */
enum ImplicitOptions {
  /** BIG-bench maps each option to its score. */
  SCORED {
    @Override
    boolean matches(FieldDetector detector) {
      return detector.values("target_scores").anyMatch(JsonNode::isObject);
    }

    @Override
    Optional<Choices> take(ObjectNode rest) {
      List<String> options = new ArrayList<>();
      List<String> right = new ArrayList<>();
      for (Map.Entry<String, JsonNode> option : Fields.take(rest, "target_scores").properties()) {
        if (option.getValue().asDouble() == 1) {
          right.add(option.getKey());
        }
        options.add(option.getKey());
      }
      // Where several score 1, any one of them is right, which a set of letters cannot say.
      return right.size() == 1 ? shuffled(right.get(0), options, rest) : Optional.empty();
    }
  },

  /** GPQA and SciQ keep the right option in one field, and each wrong one in another. */
  DISTRACTORS {
    @Override
    boolean matches(FieldDetector detector) {
      return detector.has("correct_answer")
          && WRONG.stream().anyMatch(prefix -> detector.has(prefix + 1));
    }

    @Override
    Optional<Choices> take(ObjectNode rest) {
      String right = Json.text(Fields.take(rest, "correct_answer")).strip();
      List<String> options = new ArrayList<>(List.of(right));
      for (String prefix : WRONG) {
        for (int number = 1; !Fields.isEmpty(Fields.get(rest, prefix + number)); number++) {
          options.add(Json.text(Fields.take(rest, prefix + number)).strip());
        }
      }
      return shuffled(right, options, rest);
    }
  };

  private static final ImmutableList<String> WRONG =
      ImmutableList.of("incorrect_answer_", "distractor");

  abstract boolean matches(FieldDetector detector);

  /** Takes the options out of {@code rest}, which must still have the question. */
  abstract Optional<Choices> take(ObjectNode rest);

  /** Orders the options by a hash, since these files often put the right one first. */
  private static Optional<Choices> shuffled(String right, List<String> options, ObjectNode rest) {
    String question = Json.text(Fields.first(rest, "question", "input"));
    List<String> ordered =
        options.stream()
            .distinct()
            .sorted(Comparator.comparing(option -> Hashes.hex(question, option)))
            .toList();
    return right.isEmpty() || ordered.size() < 2 || ordered.size() > Choices.MOST_OPTIONS
        ? Optional.empty()
        : Optional.of(new Choices(Choices.letter(ordered.indexOf(right)), ordered));
  }
}
