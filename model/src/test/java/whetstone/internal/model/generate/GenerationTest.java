package whetstone.internal.model.generate;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.google.common.primitives.Floats;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import whetstone.internal.model.Fixtures;
import whetstone.internal.model.GenerationRequest;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.Rollout;
import whetstone.internal.model.SamplingParams;
import whetstone.internal.model.files.ModelFiles;
import whetstone.internal.model.train.TrainableModel;

class GenerationTest {
  private static final SamplingParams SAMPLING = new SamplingParams(60, 1, 1);
  private static TrainableModel decoder;

  @BeforeAll
  static void load() {
    decoder = Fixtures.decoder("qwen3");
  }

  @AfterAll
  static void close() {
    decoder.close();
  }

  private static List<Rollout> rollouts(SamplingParams sampling, String question, long... seeds) {
    return decoder.generate(List.of(Fixtures.request(question, seeds)), sampling).get(0);
  }

  @Test
  void aRolloutDependsOnItsSeedAndNotOnItsBatch() {
    long[] seeds = LongStream.range(0, 40).toArray();
    List<Rollout> together =
        decoder
            .generate(
                List.of(
                    Fixtures.request("a much longer question", seeds),
                    Fixtures.request("hi", seeds)),
                SAMPLING)
            .get(1);
    assertThat(together.stream().map(Rollout::text).distinct().count()).isGreaterThan(35);
    for (int seed = 0; seed < seeds.length; seed += 4) {
      assertThat(rollouts(SAMPLING, "hi", seed).get(0).tokens())
          .isEqualTo(together.get(seed).tokens());
    }
  }

  @Test
  void stopsAtEveryEosIdOrElseAtTheLimit() {
    Set<Integer> stops = new HashSet<>();
    for (Rollout rollout :
        rollouts(new SamplingParams(60, 10, 1), "hi", LongStream.range(0, 600).toArray())) {
      int[] tokens = rollout.tokens();
      assertThat(Arrays.stream(tokens, 0, tokens.length - 1)).doesNotContain(1, 2);
      if (rollout.truncated()) {
        assertThat(tokens).hasSize(60).doesNotContain(1, 2);
      } else {
        stops.add(tokens[tokens.length - 1]);
      }
    }
    assertThat(stops).containsExactlyInAnyOrder(1, 2);
  }

  @ParameterizedTest
  @CsvSource({"0.5, 0, 1", "2, 0, 1", "0.5, 5, 1", "0.5, 0, 0.3", "1, 0, 0.05", "0.7, 20, 0.6"})
  void drawsTokensAsOftenAsTheirChancesSay(double temperature, int topK, double topP) {
    int draws = 6000;
    List<Rollout> drawn =
        rollouts(
            new SamplingParams(1, temperature, topP, topK, List.of()),
            "hi",
            new Random(1).longs(draws).toArray());
    double[] weights;
    try (Logits logits = new Logits(decoder.forInference())) {
      weights =
          Floats.asList(logits.afterPrompts(List.of(drawn.get(0).prompt()))).stream()
              .mapToDouble(logit -> Math.exp(logit / temperature))
              .toArray();
    }
    List<Integer> ranked =
        IntStream.range(0, weights.length)
            .boxed()
            .sorted(Comparator.comparing(token -> -weights[token]))
            .limit(topK == 0 ? weights.length : topK)
            .toList();
    double enough = topP * ranked.stream().mapToDouble(token -> weights[token]).sum();
    List<Integer> allowed = new ArrayList<>();
    double mass = 0;
    for (int rank = 0; rank < ranked.size() && mass < enough; rank++) {
      allowed.add(ranked.get(rank));
      mass += weights[ranked.get(rank)];
    }
    List<Integer> tokens = drawn.stream().map(rollout -> rollout.tokens()[0]).toList();
    assertThat(allowed).containsAll(Set.copyOf(tokens));
    for (int token : allowed) {
      double mean = draws * weights[token] / mass;
      assertThat((double) Collections.frequency(tokens, token))
          .isCloseTo(mean, within(2 + 4.5 * Math.sqrt(mean)));
    }
  }

  @Test
  void endsAfterTheFirstStopStringEvenAcrossTokens() {
    int checked = 0;
    for (int seed = 0; seed < 12; seed++) {
      Rollout whole = rollouts(SAMPLING, "hi", seed).get(0);
      Matcher letters = Pattern.compile("[!-~]{3}").matcher(whole.text());
      if (letters.find()) {
        Rollout cut =
            rollouts(
                    new SamplingParams(60, 1, 1, 0, List.of("never said", letters.group())),
                    "hi",
                    seed)
                .get(0);
        assertThat(cut.text()).isEqualTo(whole.text().substring(0, letters.end()));
        assertThat(cut.finish()).isEqualTo(Rollout.Finish.STOP);
        assertThat(decoder.tokenizer().decode(cut.tokens())).isEqualTo(cut.text());
        checked++;
      }
    }
    assertThat(checked).isGreaterThan(3);
  }

  @Test
  void bfloat16IsCloseToFloat32AndNotTheSame() {
    List<int[]> prompts = List.of(rollouts(SAMPLING, "x".repeat(50), 1).get(0).prompt());
    try (TrainableModel narrow =
            new TrainableModel(
                ModelFiles.open(Fixtures.folder("qwen3").toString()),
                new Hardware(-1, Hardware.Precision.BFLOAT16, 0));
        Logits rounded = new Logits(narrow.forInference());
        Logits exact = new Logits(decoder.forInference())) {
      rounded.afterPrompts(prompts);
      exact.afterPrompts(prompts);
      float[] expected = exact.after(7);
      assertThat(rounded.after(7)).containsExactly(expected, within(0.1f)).isNotEqualTo(expected);
      assertThat(narrow.generate(List.of(Fixtures.request("hi", 1, 2)), SAMPLING).get(0))
          .hasSize(2);
    }
  }

  @Test
  void aResponsePrefixIsContinuedAndItsStopStringsAreIgnored() {
    GenerationRequest plain = Fixtures.request("hi", 1);
    Rollout hinted =
        decoder
            .generate(
                List.of(new GenerationRequest(plain.messages(), plain.seeds(), "So, STOP ")),
                new SamplingParams(5, 0, 1, 0, List.of("STOP")))
            .get(0)
            .get(0);
    int[] prompt = rollouts(SAMPLING, "hi", 1).get(0).prompt();
    assertThat(hinted.prompt()).startsWith(prompt);
    assertThat(decoder.tokenizer().decode(hinted.prompt())).endsWith("assistant: So, STOP ");
    assertThat(hinted.text()).isEqualTo("So, STOP " + decoder.tokenizer().decode(hinted.tokens()));
    assertThat(hinted.logProbs()).hasSize(5);
    try (Logits logits = new Logits(decoder.forInference())) {
      float[] next = logits.afterPrompts(List.of(hinted.prompt()));
      assertThat(next[hinted.tokens()[0]]).isEqualTo(Floats.max(next));
    }
  }

  @Test
  void aTinyTopPIsGreedy() {
    assertThat(rollouts(new SamplingParams(20, 1, 1e-6), "hi", 1).get(0).tokens())
        .isEqualTo(rollouts(new SamplingParams(20, 0, 1), "hi", 2).get(0).tokens());
  }

  @Test
  void writesOneBosThoughTemplateAndTokenizerEachAddOne() {
    assertThat(rollouts(SAMPLING, "hi", 1).get(0).prompt()).startsWith(0).containsOnlyOnce(0);
  }

  @Test
  void aPromptPastTheContextIsTruncatedAndNeverCut() {
    Rollout rollout = rollouts(SAMPLING, "x".repeat(2000), 1).get(0);
    assertThat(rollout.truncated()).isTrue();
    assertThat(rollout.prompt().length).isGreaterThan(2000);
  }

  @Test
  void manyTasksLoadTheModelOnce() {
    String model = Fixtures.folder("llama").toString();
    String fingerprint = ModelFiles.open(model).fingerprint();
    int before = Engine.loads();
    IntStream.range(0, 8)
        .parallel()
        .forEach(
            task ->
                assertThat(
                        Engine.policy(() -> ModelFiles.open(model), fingerprint, Hardware.CPU)
                            .generate(List.of(Fixtures.request("hi", task)), SAMPLING)
                            .get(0)
                            .join())
                    .hasSize(1));
    assertThat(Engine.loads()).isEqualTo(before + 1);
  }
}
