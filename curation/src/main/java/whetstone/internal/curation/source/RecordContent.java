package whetstone.internal.curation.source;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Fields;
import whetstone.internal.core.Json;
import whetstone.internal.verify.AnswerLayout;
import whetstone.internal.verify.BuiltInVerifier;
import whetstone.internal.verify.BuiltInVerifier.Trait;
import whetstone.internal.verify.Verifiers;

/** The prompt, answer, solution and verifier of one record, before quality rules are applied. */
record RecordContent(List<ChatMessage> prompt, String answer, String solution, String verifier) {

  /**
   * Takes the layout's fields out of {@code rest}. {@code verifier} is the user's choice, if any.
   */
  static RecordContent take(ObjectNode rest, FieldLayout layout, @Nullable String verifier) {
    List<String> additions = new ArrayList<>();
    AnswerLayout tests = layout.tests();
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
      // A benchmark item is matched by its own words, so nothing is added to it.
      if (!layout.benchmark() && !chat.messages().isEmpty()) {
        additions.forEach(addition -> chat.add("\n\n", addition));
      }
      return new RecordContent(chat.messages(), testsJson, solution, tests.verifier());
    }
    JsonNode field = take(rest, layout.answer());
    String given = Json.text(field).strip();
    for (BuiltInVerifier each : Verifiers.builtIns()) {
      String name = requireNonNullElse(verifier, each.name());
      Optional<String> structured = each.structuredAnswer(field, name.equals(each.name()));
      if (structured.isPresent()) {
        return new RecordContent(chat.messages(), structured.get(), solution, name);
      }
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
    OptionFields.OptionList optionList = layout.options().take(rest);
    if (optionList.texts().isEmpty() || chat.messages().isEmpty()) {
      String name = verifier != null ? verifier : Verifiers.first(each -> each.recognises(answer));
      return new RecordContent(chat.messages(), answer, solution, name);
    }
    for (int index = 0; index < optionList.texts().size(); index++) {
      chat.add("\n", Choices.letter(index) + ") " + optionList.texts().get(index));
    }
    String name =
        verifier != null
            ? verifier
            : Verifiers.first(each -> each.traits().contains(Trait.MULTIPLE_CHOICE));
    String stored =
        Verifiers.hasTrait(name, Trait.MULTIPLE_CHOICE)
            ? layout.options().choicesJson(answer, optionList)
            : answer;
    return new RecordContent(chat.messages(), stored, solution, name);
  }

  /** Removes and returns the first of these fields that has a value. */
  private static JsonNode take(ObjectNode rest, List<String> spellings) {
    for (String field : spellings) {
      if (!Fields.isEmpty(Fields.get(rest, field))) {
        return Fields.take(rest, field);
      }
    }
    return MissingNode.getInstance();
  }
}
