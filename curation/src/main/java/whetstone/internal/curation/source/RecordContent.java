package whetstone.internal.curation.source;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Fields;
import whetstone.internal.core.Json;

/** What one record says, before it is judged. */
record RecordContent(List<ChatMessage> prompt, String answer, String solution, String verifier) {
  private static final Pattern WORDS = Pattern.compile("\\p{L}{3,}+[\\p{L} ]*+");

  /**
   * Takes the layout's fields out of {@code rest}. {@code verifier} is the user's choice, if any.
   */
  static RecordContent take(ObjectNode rest, FieldLayout layout, @Nullable String verifier) {
    List<String> additions = new ArrayList<>();
    TestFields tests = layout.tests();
    String testsJson =
        tests == null ? "" : tests.take(rest, additions::add).map(JsonNode::toString).orElse("");
    ChatBuilder chat = new ChatBuilder();
    layout.prompt().forEach(part -> chat.add(take(rest, part)));
    String solution = Json.text(take(rest, layout.solution()));
    // The indentation of a function's body is part of it.
    solution = tests == null ? solution.strip() : solution.stripTrailing();
    String reply =
        chat.takeReply(tests == null && layout.answer().isEmpty() && layout.solution().isEmpty());
    if (solution.isEmpty()) {
      solution = reply;
    } else if (!reply.isEmpty()) {
      rest.put("assistant_reply", reply);
    }
    if (tests != null) {
      // A benchmark item is known by its own words.
      if (!layout.benchmark() && !chat.messages().isEmpty()) {
        additions.forEach(addition -> chat.add("\n\n", addition));
      }
      return new RecordContent(chat.messages(), testsJson, solution, tests.verifier());
    }
    JsonNode field = take(rest, layout.answer());
    String given = Json.text(field).strip();
    Optional<ObjectNode> cases =
        verifier == null || verifier.equals("code") ? TestFields.tests(field) : Optional.empty();
    if (cases.isPresent() || TestFields.isConstraint(given)) {
      return new RecordContent(
          chat.messages(),
          cases.map(JsonNode::toString).orElse(given),
          solution,
          requireNonNullElse(verifier, cases.isPresent() ? "code" : "constraints"));
    }
    Optional<String> worked = ChatBuilder.finalAnswer(given);
    if (worked.isPresent() && !solution.isEmpty()) {
      rest.put(layout.answer().get(0), given);
    } else if (worked.isPresent()) {
      solution = given;
    }
    String answer =
        layout.answer().isEmpty()
            ? ChatBuilder.finalAnswer(solution).orElse("")
            : worked.orElse(given);
    OptionFields.Offered offered = layout.options().take(rest);
    if (offered.texts().isEmpty() || chat.messages().isEmpty()) {
      return new RecordContent(
          chat.messages(),
          answer,
          solution,
          requireNonNullElse(verifier, WORDS.matcher(answer).matches() ? "label" : "math"));
    }
    for (int index = 0; index < offered.texts().size(); index++) {
      chat.add("\n", Choices.letter(index) + ") " + offered.texts().get(index));
    }
    if (verifier == null || verifier.equals("label")) {
      answer =
          layout
              .options()
              .letter(answer, offered)
              .map(letter -> Json.tree(new Choices(letter, offered.texts())).toString())
              .orElse("");
    }
    return new RecordContent(
        chat.messages(), answer, solution, requireNonNullElse(verifier, "label"));
  }

  private static JsonNode take(ObjectNode rest, List<String> spellings) {
    for (String field : spellings) {
      if (!Fields.isEmpty(Fields.get(rest, field))) {
        return Fields.take(rest, field);
      }
    }
    return MissingNode.getInstance();
  }
}
