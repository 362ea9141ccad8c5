package whetstone.internal.verify.code;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static whetstone.internal.verify.code.Fixtures.assertions;
import static whetstone.internal.verify.code.Fixtures.calls;
import static whetstone.internal.verify.code.Fixtures.status;
import static whetstone.internal.verify.code.Fixtures.streams;
import static whetstone.internal.verify.code.Fixtures.with;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.core.InputException;
import whetstone.internal.verify.MachineRequirements;
import whetstone.internal.verify.Verifiers;
import whetstone.verify.Verifier;

/** References, responses, outputs and options: all that needs no process. */
class ReadingTest {
  private static final Object SUITE = assertions("assert f(1) == 2");
  private static final Object STREAMS = streams("1", "2");

  private static ExtractedProgram read(Object answer, String response) {
    return ExtractedProgram.of(response, TestSuite.parse(answer.toString()).orElseThrow())
        .orElseThrow();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "42",
        "null",
        "assert f(1)",
        "{}",
        "{'assertions': []}",
        "{'assertions': [' ']}",
        "{'assertions': 'assert f()'}",
        "{'assertions': ['assert f()'], 'setup': 3}",
        "{'assertions': ['assert f()'], 'language': 'cpp'}",
        "{'inputs': [], 'outputs': []}",
        "{'inputs': ['1', '2'], 'outputs': ['1']}",
        "{'inputs': ['1'], 'outputs': [null]}",
        "{'inputs': [[[1]]], 'outputs': ['1']}",
        "{'inputs': ['1'], 'outputs': ['1'], 'language': 'rust'}",
        "{'inputs': ['1'], 'outputs': ['1'], 'time_limit': 0}",
        "{'inputs': ['1'], 'outputs': ['1'], 'time_limit': '2 seconds'}",
        "{'inputs': ['1'], 'outputs': ['1'], 'tolerance': NaN}",
        "{'inputs': ['1'], 'outputs': ['1']} more",
        "{'fn_name': 'f', 'inputs': [1], 'outputs': [1]}"
      })
  void anUnusableReferenceIsBad(String answer) {
    assertThat(status(answer.replace('\'', '"'), "")).isEqualTo("bad_reference");
  }

  @Test
  void aUsableReferenceIsKnownWithoutAnInterpreter() {
    Verifier verifier = with(Map.of("python", "/missing/python", "bwrap", "/missing/bwrap"));
    String nulls = streams("", "").putNull("fn_name").putNull("time_limit").toString();
    String large = calls("[[]]", "[" + "9".repeat(5000) + "]");
    for (Object answer : new Object[] {SUITE, STREAMS, nulls, large}) {
      assertThat(verifier.verify(answer.toString(), "").status()).isEqualTo("no_answer");
    }
  }

  @Test
  void onlyTextAfterTheReasoningCounts() {
    String draft = "```python\ndef f(x): return 2\n```";
    assertThat(read(SUITE, draft + "</think>def f(x): pass").source())
        .isEqualTo("def f(x): pass\n");
    assertThat(status(SUITE, "<think>" + draft)).isEqualTo("no_answer");
    assertThat(status(SUITE, draft + "</think>\n")).isEqualTo("no_answer");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "def f(x):\r\n\treturn 2",
        "```\ndef f(x):\n\treturn 2\n```",
        "~~~py\ndef f(x):\n\treturn 2\n~~~",
        "Use ```f``` so: ```Python\ndef f(x):\n\treturn 2\n```.",
        "1. Code:\n   ```python title=a.py\n   def f(x):\n   \treturn 2\n   ```",
        "<answer>def f(x):\n\treturn 2</answer>",
        "<answer>```python\ndef f(x):\n\treturn 2\n```</answer>",
        "```python\ndef f(x):\n\treturn 2```\nDone.",
        "def f(x):\n\treturn 2\n```",
        "\uFEFFdef f(x):\n\treturn 2",
        "```python\n  def f(x):\n  \treturn 2\n```",
        "Output: ```\n2\n```\nSo:\n```python\ndef f(x):\n\treturn 2\n```",
        "```python\ndef f(x):\n\treturn 2",
        "```python\ndef f(x): pass\n```\nNo:\n```python\ndef f(x):\n\treturn 2\n```",
        "```python\ndef f(x):\n\treturn 2\n```\n```python\nprint(f(1))\n```\n```\n2\n```"
      })
  void theSolutionIsFoundHoweverItIsFenced(String response) {
    assertThat(read(SUITE, response).source()).isEqualTo("def f(x):\n\treturn 2\n");
  }

  @Test
  void aFenceInADocstringIsCode() {
    String code = "def f(x):\n    '''\n    ```\n    f(1)\n    ```\n    '''\n    return 2\n";
    assertThat(read(SUITE, "```python\n" + code + "```").source()).isEqualTo(code);
    assertThat(read(SUITE, code).source()).isEqualTo(code);
  }

  @Test
  void theReferenceOrElseTheFenceGivesTheLanguage() {
    String both = "```java\nA\n```\n```c++\nB\n```\n```bash\nC\n```\n```\nD\n```";
    assertThat(read(STREAMS, both)).isEqualTo(new ExtractedProgram("B\n", ProgrammingLanguage.CPP));
    assertThat(read(streams("1", "2").put("language", "java"), both))
        .isEqualTo(new ExtractedProgram("A\n", ProgrammingLanguage.JAVA));
    assertThat(read(STREAMS, "E"))
        .isEqualTo(new ExtractedProgram("E\n", ProgrammingLanguage.PYTHON));
    assertThat(status(SUITE, "```java\nA\n```")).isEqualTo("no_answer");
  }

  @ParameterizedTest
  @Timeout(20)
  @ValueSource(strings = {"`", "\n", " ", "a", "```\n", "``` ", "main(", "def ", "~~~ a"})
  void repetitionIsReadWithoutHanging(String piece) {
    String response = "```\nx\n" + piece.repeat(900_000 / piece.length());
    assertThat(read(SUITE, response).language()).isEqualTo(ProgrammingLanguage.PYTHON);
    assertThat(read(STREAMS, response).language()).isEqualTo(ProgrammingLanguage.PYTHON);
    assertThat(status(SUITE, response + response)).isEqualTo("no_answer");
  }

  @ParameterizedTest
  @CsvSource({
    "'1|2', '1 |2||', 0, true",
    "'1|2|3', '1|2', 0, false",
    "'1|2', '1|2|3', 0, false",
    "'1|2', '1 2', 0, false",
    "'1', '', 0, false",
    "'12', '1', 0, false",
    "' *|**', '*|**', 0, false",
    "YES, yes, 0, false",
    "0.5, 0.50, 0, false",
    "'a 0.5', 'a  5.000001e-1', 1e-6, true",
    "'0.5 1', '0.5', 1e-6, false",
    "0.5, 0.50001, 1e-6, false",
    "0.5, NaN, 1e-6, false",
    "0.5, 0.5f, 1e-6, false",
    "0.5, 1e999999999, 1e-6, false",
    "1000000000.0, 1000000001, 1e-6, true",
    "1000000000, 1000000001, 1e-6, false",
    "1000000000, 1000000001.0, 1e-6, false",
    "3, 3.0000001, 1e-6, true"
  })
  void outputsAreComparedInFull(String expected, String printed, double tolerance, boolean same) {
    assertThat(
            new OutputComparator(tolerance, false, false)
                .match(expected.replace('|', '\n'), printed.replace("|", "\r\n")))
        .isEqualTo(same);
  }

  @Test
  void withoutASandboxNothingIsRun() {
    Verifier verifier = with(Map.of("bwrap", "/missing/bwrap"));
    assertThat(verifier.verify(SUITE.toString(), "f = 1").correct()).isNull();
    assertThat(verifier.verify(SUITE.toString(), "f = 1").status()).isEqualTo("no_sandbox");
    assertThatThrownBy(((MachineRequirements) verifier)::check)
        .isInstanceOf(InputException.class)
        .hasMessageContainingAll("apt-get install bubblewrap", "sandbox = none");
  }

  @Test
  void wrongOptionsAreRefused() {
    assertThat(Verifiers.named("code")).isInstanceOf(CodeVerifier.class);
    for (String key : new String[] {"time-limit", "memory-limit", "process-limit", "tolerance"}) {
      assertThatThrownBy(() -> with(Map.of(key, -1)))
          .isInstanceOf(InputException.class)
          .hasMessageContaining(key);
    }
  }
}
