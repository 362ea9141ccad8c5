package whetstone.internal.model.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static whetstone.internal.model.server.StubServer.choice;
import static whetstone.internal.model.server.StubServer.error;
import static whetstone.internal.model.server.StubServer.says;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.Policy;
import whetstone.internal.model.PromptRefusedException;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.ServerLimits;
import whetstone.internal.model.files.ModelFiles;

/** What is sent to a server, and what its replies come to. */
class CompletionsTest {
  private static final SamplingParams PLAIN = new SamplingParams(50, 0.7, 0.9);
  private static final SamplingParams STOPPING =
      new SamplingParams(50, 1, 1, 0, List.of("END", "</a>"));

  private StubServer server;
  private Policy policy;

  private void serve(StubServer.Behaviour behaviour) throws IOException {
    server = new StubServer(behaviour);
    policy =
        new ServerPolicy(
            ServerAddress.parse("m@" + server.url()),
            new ServerLimits(4, Duration.ofSeconds(30), 2, Duration.ofMillis(1)),
            "");
  }

  @AfterEach
  void stop() {
    server.close();
  }

  private List<Rollout> draw(SamplingParams sampling, long... seeds) {
    return policy.generate(List.of(Fixtures.request("Größe?", seeds)), sampling).get(0).join();
  }

  @Test
  void everySettingIsSentSoThatNoDefaultOfTheServersApplies() throws IOException {
    serve((request, number) -> says("x"));
    draw(PLAIN, 5);
    assertThat((Object) server.requests.get(0))
        .isEqualTo(
            ModelFiles.JSON.readTree(
                """
                {"model": "m", "messages": [{"role": "user", "content": "Größe?"}], "n": 1, "seed": 5,
                 "max_tokens": 50, "temperature": 0.7, "top_p": 0.9, "top_k": -1, "min_p": 0.0,
                 "frequency_penalty": 0.0, "presence_penalty": 0.0, "repetition_penalty": 1.0,
                 "skip_special_tokens": false, "mirostat": 0, "dynatemp_range": 0.0,
                 "samplers": ["temperature", "top_k", "top_p"]}
                """));
    assertThat(server.authorizations).containsExactly("null");
  }

  @Test
  void eachRolloutHasItsOwnSeedWhateverIsAskedWithIt() throws IOException {
    serve(
        (request, number) ->
            request.get("n").asInt() > 1 ? error(400, "n") : says(request.get("seed")));
    List<String> texts =
        draw(PLAIN, 1L << 40, 2L << 40, 0xffffffffL, -3).stream().map(Rollout::text).toList();
    assertThat(texts).doesNotHaveDuplicates().allMatch(seed -> Integer.parseInt(seed) >= 0);
    assertThat(draw(PLAIN, -3, 2L << 40))
        .map(Rollout::text)
        .containsExactly(texts.get(3), texts.get(1));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          stop   | 'content': '4', 'reasoning_content': null                  | 4                    | END
          stop   | 'content': '4', 'reasoning_content': '5?'                  | <think>5?</think>4   | END
          stop   | 'content': '4', 'reasoning': '5?'                          | <think>5?</think>4   | END
          stop   | 'content': '<think>5?</think>4', 'reasoning_content': '5?' | <think>5?</think>4   | END
          length | 'content': null, 'reasoning': 'It is 4'                    | <think>It is 4       | LENGTH
          stop   | 'content': '', 'reasoning_content': 'It is 4'              | <think>It is 4       | END
          stop   | 'content': null                                            | ""                   | END
          stop   | 'content': [{'type': 'text', 'text': '4'}, '2']            | 42                   | END
          stop   | 'content': [], 'reasoning': 'It is 4'                      | <think>It is 4       | END
          stop   | 'content': [{'type': 'thinking', 'thinking': [{'text': '5?'}]}, {'text': '4'}] | <think>5?</think>4 | END
          stop   | 'content': [{'type': 'reasoning', 'text': 'It is 4'}]      | <think>It is 4       | END
          """)
  void reasoningComesBackInItsTags(
      String reason, String message, String text, Rollout.Finish finish) throws IOException {
    serve(
        (request, number) ->
            choice("'finish_reason': '%s', 'message': {%s}".formatted(reason, message)));
    assertThat(draw(PLAIN, 0).get(0))
        .extracting(Rollout::text, Rollout::finish, Rollout::length)
        .containsExactly(text, finish, 7);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'stop_reason': '</a>'  | <a>4</a> | STOP
          'matched_stop': '</a>' | <a>4</a> | STOP
          'stop_reason': null    | <a>4     | END
          'matched_stop': 151645 | <a>4     | END
          """)
  void theStopTextThatAServerNamesIsPutBack(String field, String text, Rollout.Finish finish)
      throws IOException {
    serve(
        (request, number) ->
            choice("'finish_reason': 'stop', 'message': {'content': '<a>4'}, " + field));
    assertThat(draw(STOPPING, 0).get(0))
        .extracting(Rollout::text, Rollout::finish)
        .containsExactly(text, finish);
    assertThat(server.requests).singleElement().matches(request -> request.get("stop").size() == 2);
  }

  @Test
  void aServerThatNamesNoStopTextIsAskedForWholeResponses() throws IOException {
    serve((request, number) -> says(request.has("stop") ? "<a>4" : "<a>4</a> or 5 END"));
    assertThat(List.of(draw(STOPPING, 0).get(0), draw(STOPPING, 1).get(0)))
        .allMatch(
            rollout ->
                rollout.text().equals("<a>4</a>") && rollout.finish() == Rollout.Finish.STOP);
    assertThat(server.requests)
        .map(request -> request.has("stop"))
        .containsExactly(true, false, false);
  }

  @Test
  void aStrictServerDoesWithoutExtensionsButNotWithoutAChosenSetting() throws IOException {
    serve(
        (request, number) ->
            List.of("min_p", "top_k").stream()
                .filter(request::has)
                .findFirst()
                .map(field -> error(400, "Unknown parameter: " + field))
                .orElse(says("4")));
    draw(PLAIN, 0);
    draw(PLAIN, 0);
    assertThat(server.requests).hasSize(4).last().matches(request -> request.has("samplers"));
    assertThatThrownBy(() -> draw(new SamplingParams(50, 1, 1, 20, List.of()), 0))
        .hasMessageContaining("answered 400 (Unknown parameter: top_k)");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "The maximum context length is 64 tokens.",
        "request (401 tokens) exceeds the available context size (64 tokens)",
        "Input length (401 tokens) exceeds the maximum allowed length",
        "max_completion_tokens is too large: 50."
      })
  void aResponseEndsWhereTheContextDoes(String complaint) throws IOException {
    serve(
        (request, number) ->
            request.has("max_tokens") || request.get("seed").asInt() == 1
                ? error(400, complaint)
                : says("4"));
    List<Rollout> rollouts = draw(PLAIN, 0, 1);
    assertThat(rollouts).map(Rollout::text).containsExactly("4", "");
    assertThat(rollouts).map(Rollout::truncated).containsExactly(false, true);
  }

  /** The context is 40 tokens and the prompt 12, of the 50 that are wanted. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          40 | max_tokens=50 cannot be greater than max_model_len=40. Please request fewer output tokens.
          40 | max_completion_tokens=50 cannot be greater than max_model_len=max_total_tokens=40.
          40 | max_completion_tokens is too large: 50.This model supports at most 40 completion tokens.
          28 | The maximum context length is 40 tokens and your request has 12 input tokens (50 > 40 - 12).
          28 | The maximum context length is 40 tokens. However, you requested 62 tokens (12 in the messages).
          28 | The maximum context length is 40 tokens, and your prompt contains at least 1 input tokens.
          27 | Over the maximum context length of 40 tokens. A total of 62 tokens: 12 tokens from the input messages.
          """)
  void afterAnOverflowWhatFitsIsAskedFor(int fits, String complaint) throws IOException {
    serve(
        (request, number) ->
            request.path("max_tokens").asInt() > fits
                ? error(400, complaint)
                : new StubServer.Reply(
                    200,
                    "{'choices': [{'finish_reason': 'stop', 'message': {'content': '%s'}}], 'usage': {'prompt_tokens': 12}}"
                        .formatted(request.path("max_tokens"))));
    assertThat(draw(PLAIN, 0).get(0).text()).isEqualTo(Integer.toString(fits));
    assertThat(server.requests).hasSizeLessThan(4).allMatch(request -> request.has("max_tokens"));
  }

  @Test
  void aRefusedPromptIsNotAskedAgain() throws IOException {
    serve(
        (request, number) ->
            number == 0 ? error(400, "Flagged.") : choice("'finish_reason': 'content_filter'"));
    for (String reason : List.of("answered 400 (Flagged.)", "content_filter")) {
      assertThatThrownBy(() -> draw(PLAIN, 0))
          .hasCauseInstanceOf(PromptRefusedException.class)
          .hasMessageContaining(reason);
    }
    assertThat(server.requests).hasSize(2);
  }

  @Test
  void aResponseThatLlamaCppCannotSendIsDrawnAgain() throws IOException {
    serve(
        (request, number) ->
            request.get("seed").asInt() == 0
                ? error(500, "Failed to parse input at pos 0")
                : says(request.get("seed")));
    assertThat(draw(PLAIN, 0).get(0).text()).isEqualTo(draw(PLAIN, 0).get(0).text());
    assertThat(server.requests).hasSize(4);
  }
}
