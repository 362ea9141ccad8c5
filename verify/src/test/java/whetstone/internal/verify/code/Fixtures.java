package whetstone.internal.verify.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.Map;
import whetstone.internal.core.InputException;
import whetstone.internal.core.Json;
import whetstone.internal.core.Settings;
import whetstone.verify.Verifier;

/** References in each form, and what the tests need of the machine. */
final class Fixtures {
  static final CodeVerifier CODE = new CodeVerifier();

  private Fixtures() {}

  static void needSandbox() {
    try {
      CODE.check();
    } catch (InputException e) {
      need(false, e.getMessage());
    }
  }

  /** Skips the test if something is missing, or fails it where WHETSTONE_SANDBOX is required. */
  static void need(boolean present, String what) {
    if ("required".equals(System.getenv("WHETSTONE_SANDBOX"))) {
      assertThat(present).as(what).isTrue();
    }
    assumeTrue(present, what);
  }

  static Verifier with(Map<String, Object> options) {
    return CODE.with(Settings.flags(options));
  }

  static ObjectNode assertions(String... tests) {
    return Json.object().set("assertions", Json.tree(tests));
  }

  static ObjectNode streams(Object input, Object output) {
    return (ObjectNode) Json.tree(Map.of("inputs", List.of(input), "outputs", List.of(output)));
  }

  static String calls(String inputs, String outputs) {
    return "{\"fn_name\": \"f\", \"inputs\": %s, \"outputs\": %s}".formatted(inputs, outputs);
  }

  static String status(Object answer, String response) {
    return CODE.verify(answer.toString(), response).status();
  }

  static void right(Object answer, String response) {
    assertThat(status(answer, response)).as(response).isEqualTo("correct");
  }

  static void wrong(Object answer, String response) {
    assertThat(status(answer, response)).as(response).isEqualTo("wrong");
  }
}
