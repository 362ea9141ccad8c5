package whetstone.internal.verify.constraints;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import whetstone.internal.core.Fields;
import whetstone.internal.core.Json;
import whetstone.internal.verify.AnswerLayout;

/** IFEval's layout, in which one field lists the instructions and another their arguments. */
record IfEvalLayout() implements AnswerLayout {
  private static final String INSTRUCTIONS = "instruction_id_list";

  @Override
  public String verifier() {
    return "constraints";
  }

  @Override
  public boolean matches(RecordSample sample) {
    return sample.has(INSTRUCTIONS);
  }

  @Override
  public Optional<ObjectNode> take(ObjectNode record, Consumer<String> prompt) {
    if (Fields.isEmpty(Fields.get(record, INSTRUCTIONS))) {
      return Optional.empty();
    }
    ObjectNode constraints = Json.object();
    for (String field : List.of(INSTRUCTIONS, "kwargs")) {
      JsonNode value = Fields.decoded(Fields.take(record, field));
      constraints.set(field, value.isMissingNode() ? null : value);
    }
    return Optional.of(constraints);
  }
}
