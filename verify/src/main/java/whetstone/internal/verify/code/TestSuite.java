package whetstone.internal.verify.code;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import whetstone.internal.core.Json;

/** A problem's tests, both as the text of its answer and as parsed JSON. */
record TestSuite(String text, JsonNode json) {
  static final int MAX_LENGTH = 200_000_000;

  private static final ObjectReader READER = reader();

  enum TestKind {
    ASSERTIONS,
    CALLS,
    STREAMS
  }

  /** Empty if the answer is not in one of the forms, or has no tests. */
  static Optional<TestSuite> parse(String answer) {
    try {
      return answer.length() > MAX_LENGTH
          ? Optional.empty()
          : Optional.of(new TestSuite(answer, READER.readTree(answer))).filter(TestSuite::usable);
    } catch (JsonProcessingException | NumberFormatException e) {
      return Optional.empty();
    }
  }

  /** Tests of factorials and the like expect more digits than Jackson reads by default. */
  private static ObjectReader reader() {
    ObjectMapper mapper = Json.MAPPER.copy();
    StreamReadConstraints usual = mapper.getFactory().streamReadConstraints();
    mapper.getFactory().setStreamReadConstraints(usual.rebuild().maxNumberLength(100_000).build());
    return mapper.reader().with(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);
  }

  TestKind kind() {
    if (json.hasNonNull("assertions")) {
      return TestKind.ASSERTIONS;
    }
    return string("fn_name").isEmpty() ? TestKind.STREAMS : TestKind.CALLS;
  }

  int size() {
    return json.path(kind() == TestKind.ASSERTIONS ? "assertions" : "inputs").size();
  }

  /** The language that the program must be in, if there is one. */
  Optional<ProgrammingLanguage> language() {
    return kind() == TestKind.STREAMS
        ? ProgrammingLanguage.named(string("language"))
        : Optional.of(ProgrammingLanguage.PYTHON);
  }

  /** Empty if the key is missing. */
  String string(String key) {
    return json.path(key).asText("");
  }

  double number(String key, double fallback) {
    return json.hasNonNull(key) ? json.path(key).asDouble() : fallback;
  }

  /** The text of one of the {@code inputs} or {@code outputs}, which may be a list of lines. */
  String stream(String key, int test) {
    JsonNode value = json.path(key).path(test);
    return value.isArray()
        ? value.valueStream().map(line -> Json.text(line) + "\n").collect(joining())
        : Json.text(value);
  }

  private boolean usable() {
    boolean options =
        Stream.of("setup", "starter", "entry_point", "fn_name", "checker", "language")
                .allMatch(key -> !json.hasNonNull(key) || json.path(key).isTextual())
            && within("tolerance", 0, 1)
            && within("time_limit", Double.MIN_VALUE, SandboxLimits.MAX_SECONDS)
            && within("memory_limit", 1, SandboxLimits.MAX_MEGABYTES)
            && (string("language").isEmpty()
                || (language().isPresent()
                    && language().equals(ProgrammingLanguage.named(string("language")))));
    boolean paired = json.path("inputs").size() == json.path("outputs").size();
    return options
        && switch (kind()) {
          case ASSERTIONS ->
              all("assertions", test -> test.isTextual() && !test.asText().isBlank());
          case CALLS -> paired && all("inputs", JsonNode::isArray) && all("outputs", any -> true);
          case STREAMS ->
              paired && all("inputs", TestSuite::isStream) && all("outputs", TestSuite::isStream);
        };
  }

  private boolean within(String key, double least, double most) {
    JsonNode value = json.path(key);
    return !json.hasNonNull(key)
        || (value.isNumber() && value.asDouble() >= least && value.asDouble() <= most);
  }

  private boolean all(String key, Predicate<JsonNode> fits) {
    JsonNode list = json.path(key);
    return list.isArray() && !list.isEmpty() && list.valueStream().allMatch(fits);
  }

  private static boolean isStream(JsonNode value) {
    return (value.isArray() ? value.valueStream() : Stream.of(value))
        .allMatch(line -> line.isTextual() || line.isNumber());
  }
}
