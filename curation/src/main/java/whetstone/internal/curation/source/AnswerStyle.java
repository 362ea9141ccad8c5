package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.CharMatcher;
import java.io.Serializable;
import java.util.List;
import whetstone.internal.core.Json;

/**
 * Says what a file's answers are like as a whole, which decides how a doubtful one is read.
 *
 * @param numbers whether nearly all hold a digit, so that {@code None} is a missing answer
 * @param numberLists whether some are lists of several numbers, so that {@code [7]} is a list too
 */
record AnswerStyle(boolean numbers, boolean numberLists) implements Serializable {
  static final AnswerStyle UNKNOWN = new AnswerStyle(false, false);

  static AnswerStyle of(List<String> answerFields, FieldDetector detector) {
    List<JsonNode> answers = answerFields.stream().flatMap(detector::values).toList();
    List<String> texts =
        answers.stream()
            .map(Json::text)
            .filter(text -> !AnswerText.isPlaceholder(text, true))
            .toList();
    long numbers = texts.stream().filter(CharMatcher.inRange('0', '9')::matchesAnyOf).count();
    return new AnswerStyle(
        numbers > 0 && numbers >= 0.8 * texts.size(),
        answers.stream().anyMatch(answer -> answer.path(1).isNumber()));
  }
}
