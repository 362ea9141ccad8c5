package whetstone.internal.curation.source;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Boxed;
import whetstone.internal.curation.Choices;
import whetstone.internal.curation.Drop;
import whetstone.internal.curation.InputException;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.Message;
import whetstone.internal.curation.Origin;
import whetstone.internal.curation.Problem;
import whetstone.internal.curation.Row;

/** Maps one record to the schema. Fields that no column takes stay in the metadata. */
record RecordMapping(Source source, Layout layout, boolean decimalCommas) implements Serializable {
  private static final Pattern COMMA_NUMBER = Pattern.compile("-?[\\d.]++,\\d++");
  private static final Pattern FINAL_LINE = Pattern.compile("(?:^|\\s)####[ \\t]*+([^\\n]++)\\z");
  private static final Pattern WORDS = Pattern.compile("\\p{L}{3,}+[\\p{L} ]*+");

  /** What a record says, before it is judged. */
  private record Content(List<Message> prompt, String answer, String solution, String verifier) {}

  Row row(int input, RawRecord record) {
    ObjectNode rest = record.fields().deepCopy();
    Content content = content(rest);
    Drop drop = judge(record, content);
    Problem problem =
        new Problem(
            Problem.id(content.prompt(), content.verifier(), content.answer()),
            new Origin(input, record.position()),
            source.name(),
            source.domain(),
            content.prompt(),
            source.instruction(),
            content.verifier(),
            content.answer(),
            content.solution().isEmpty() ? null : content.solution(),
            // A dropped row may have been misread, so it keeps the whole record.
            (drop == null ? rest : record.fields()).toString(),
            null,
            null);
    return new Row(problem, drop);
  }

  private @Nullable Drop judge(RawRecord record, Content content) {
    ObjectNode evidence =
        Json.object().put("file", source.file().name()).put("line", record.position());
    if (record.fault() != null) {
      return new Drop(
          "broken_row", evidence.put("error", record.fault()).put("text", record.text()));
    }
    for (Map.Entry<String, List<String>> filter : source.where().entrySet()) {
      String value = Json.text(Fields.get(record.fields(), filter.getKey()));
      if (!filter.getValue().contains(value)) {
        return new Drop("filtered", evidence.put("field", filter.getKey()).put("value", value));
      }
    }
    if (content.prompt().stream()
        .noneMatch(message -> message.role().equals("user") && !message.content().isBlank())) {
      return new Drop("no_prompt", evidence);
    }
    if (decimalCommas && COMMA_NUMBER.matcher(content.answer()).matches()) {
      throw new InputException(
          "%s, line %d: in a file with semicolons, the comma in the answer %s could be a decimal point. Write a decimal with a point, and thousands with no separator."
              .formatted(source.file(), record.position(), content.answer()));
    }
    boolean answered = !layout.answer().isEmpty() || !layout.solution().isEmpty();
    return answered && content.answer().isEmpty() ? new Drop("no_answer", evidence) : null;
  }

  /** Takes the mapped fields out of {@code rest}. */
  private Content content(ObjectNode rest) {
    List<Message> prompt = new ArrayList<>();
    layout.prompt().forEach(part -> append(prompt, take(rest, part)));
    String solution = Json.text(take(rest, layout.solution())).strip();
    // A chat that ends with the assistant's turn holds its own solution, which must not be asked.
    if (!prompt.isEmpty() && prompt.get(prompt.size() - 1).role().equals("assistant")) {
      String reply = prompt.remove(prompt.size() - 1).content();
      if (solution.isEmpty()) {
        solution = reply;
      } else {
        rest.put("assistant_reply", reply);
      }
    }
    String given = Json.text(take(rest, layout.answer())).strip();
    Optional<String> worked = finalAnswer(given);
    if (worked.isPresent() && !solution.isEmpty()) {
      rest.put(layout.answer().get(0), given);
    } else if (worked.isPresent()) {
      solution = given;
    }
    String answer =
        layout.answer().isEmpty() ? finalAnswer(solution).orElse("") : worked.orElse(given);

    List<String> options = options(rest);
    if (options.isEmpty() || prompt.isEmpty()) {
      return new Content(
          prompt,
          answer,
          solution,
          requireNonNullElse(
              source.verifier(), WORDS.matcher(answer).matches() ? "label" : "math"));
    }
    StringBuilder question = new StringBuilder(prompt.remove(prompt.size() - 1).content());
    for (int index = 0; index < options.size(); index++) {
      question.append('\n').append(Choices.letter(index)).append(") ").append(options.get(index));
    }
    prompt.add(Message.user(question.toString()));
    String verifier = requireNonNullElse(source.verifier(), "label");
    if (verifier.equals("label")) {
      answer =
          Choices.named(answer, options)
              .map(letter -> Json.tree(new Choices(letter, options)).toString())
              .orElse("");
    }
    return new Content(prompt, answer, solution, verifier);
  }

  private List<String> options(ObjectNode rest) {
    for (String field : layout.options()) {
      JsonNode value = Fields.get(rest, field);
      if (value.isArray() && value.size() > 1 && value.size() <= Choices.MOST_OPTIONS) {
        return Choices.unlettered(Fields.take(rest, field).valueStream().map(Json::text).toList());
      }
    }
    return List.of();
  }

  /** The answer that ends a worked solution: GSM8K's {@code ####} line, or MATH's last box. */
  private static Optional<String> finalAnswer(String solution) {
    Matcher line = FINAL_LINE.matcher(solution);
    if (line.find()) {
      return Optional.of(line.group(1).strip());
    }
    return Lists.reverse(Boxed.all(solution)).stream().findFirst().map(Boxed.Box::content);
  }

  private static JsonNode take(ObjectNode rest, List<String> spellings) {
    for (String field : spellings) {
      if (!Json.text(Fields.get(rest, field)).isBlank()) {
        return Fields.take(rest, field);
      }
    }
    return MissingNode.getInstance();
  }

  /** Adds chat messages as they are, and text to the user's last message. */
  private static void append(List<Message> prompt, JsonNode part) {
    if (part.isArray() && part.valueStream().allMatch(JsonNode::isObject)) {
      for (JsonNode message : part) {
        JsonNode content = Fields.get(message, "content");
        prompt.add(
            new Message(
                Json.text(Fields.get(message, "role")).toLowerCase(Locale.ROOT),
                Json.text(content)));
      }
    } else if (!part.isMissingNode()) {
      String before = prompt.isEmpty() ? "" : prompt.remove(prompt.size() - 1).content() + "\n\n";
      prompt.add(Message.user(before + Json.text(part)));
    }
  }
}
