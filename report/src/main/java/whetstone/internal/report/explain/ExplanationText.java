package whetstone.internal.report.explain;

import com.fasterxml.jackson.databind.JsonNode;
import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.Estimate;
import whetstone.internal.core.Json;
import whetstone.internal.core.Row;

/** Puts what steps and stages did into plain words. */
final class ExplanationText {
  private static final int LONGEST_QUOTE = 300;

  private ExplanationText() {}

  static String of(StepSequence.DatasetStep step, Row row, @Nullable Double cut) {
    JsonNode settings = step.dataset().manifest().settings();
    if (row.drop() != null) {
      String reason = row.drop().reason();
      return reason.equals("held_out")
          ? "Set aside for evaluation, so no stage trains on it."
          : "Dropped as %s: %s.%s"
              .formatted(
                  reason,
                  why(reason, row.evidence()),
                  step.kind().equals("select") ? score(settings, row, cut) : "");
    }
    Estimate estimate = row.problem().estimate();
    return switch (step.kind()) {
      case "ingest" ->
          step.fromHeldOutFile()
              ? "Read as a held-out problem."
              : "Kept: it breaks no quality rule.";
      case "dedupe" -> "Kept: it copies no earlier problem.";
      case "split" -> "Kept for training.";
      case "held-out" -> "Among the held-out problems.";
      case "decontam" -> "Kept: no benchmark item counted against it.";
      case "sample" -> "Kept: it is in the sample.";
      case "estimate" -> estimate == null ? "Kept." : passRate(estimate);
      case "select" -> "Kept." + score(settings, row, cut);
      case "replay" -> "An earlier stage left it hard, so this one may replay it.";
      default -> "Kept.";
    };
  }

  private static String why(String reason, JsonNode evidence) {
    String found = evidence.path("found").asText();
    return switch (reason) {
      case "broken_row" -> "it cannot be read (%s)".formatted(evidence.path("error").asText());
      case "no_prompt" -> "it has no question";
      case "filtered" ->
          "its %s is %s, which the source's `where` does not list"
              .formatted(evidence.path("field").asText(), quote(evidence.path("value").asText()));
      case "no_answer" -> "it has no answer, or one that names none of its options";
      case "unreadable_answer" -> "its answer is of no use (%s)".formatted(found);
      case "needs_picture" -> "it needs a picture, going by " + quote(found);
      case "proof" -> "it asks for a proof, going by " + quote(found);
      case "several_questions" -> "it asks more than one question, going by " + quote(found);
      case "too_long" -> "its prompt has " + found;
      case "guessable" -> "its answer can be guessed";
      case "failed_audit" -> found;
      case "not_sampled" -> "it is not in the seeded sample of " + evidence.path("sample");
      case "no_solution" -> "it has no solution to learn from";
      case "for_training" -> "it is on the training side of the split";
      case "exact_copy" -> "it repeats an earlier problem";
      case "near_copy" ->
          "it is %s alike to an earlier problem".formatted(percent(evidence.path("similarity")));
      case "conflicting_answer" ->
          "an earlier copy has another answer, " + quote(evidence.path("kept_answer").asText());
      case "leak" -> overlap("it holds %s of", evidence);
      case "sibling" -> overlap("it is a variant, with an overlap of %s, of", evidence);
      case "reworded" -> overlap("it rewords, with a similarity of %s,", evidence);
      case "too_easy" -> "it is probably easier than the band";
      case "too_hard" -> "it is probably harder than the band";
      case "never_solved" -> "no rollout passed, so it would give no gradient";
      case "unmeasured" -> "it has no pass rate";
      case "mostly_truncated" -> "most of its rollouts met the token limit";
      case "incomplete_history" -> "its reward history has a gap";
      case "low_score" -> "its score is under the threshold";
      case "below_cut" -> "it ranks too low for the amount that is kept";
      case "over_quota" -> "it ranks too low for its domain's quota";
      case "above_cut" -> "it belongs to an easier part";
      default -> "the evidence is " + evidence;
    };
  }

  private static String overlap(String relation, JsonNode evidence) {
    String matched = evidence.path("matched").asText();
    return "%s item %s of the benchmark %s, %s%s"
        .formatted(
            relation.replace("%s", percent(evidence.path("score"))),
            evidence.path("item"),
            evidence.path("benchmark").asText(),
            quote(evidence.path("item_text").asText()),
            matched.isEmpty() ? "" : ". The overlap is " + quote(matched));
  }

  private static String score(JsonNode settings, Row row, @Nullable Double cut) {
    Double score = row.problem().score();
    if (score == null) {
      return "";
    }
    JsonNode band = settings.path("band");
    if (band.has("low")) {
      return " The chance that its pass rate lies within %s..%s is %s; band keeps those over 0.5."
          .formatted(Json.text(band.path("low")), Json.text(band.path("high")), number(score));
    }
    String tie = score.equals(cut) ? ", where a hash breaks ties" : "";
    return " Its %s score is %s%s."
        .formatted(
            settings.path("method").asText(),
            number(score),
            cut == null ? "" : ", and the cut is at " + number(cut) + tie);
  }

  private static String passRate(Estimate estimate) {
    StringBuilder text = new StringBuilder();
    if (estimate.passRate() == null || estimate.passLow() == null || estimate.passHigh() == null) {
      text.append("No rollout had a verdict, so its pass rate is unknown.");
    } else {
      text.append(
          String.format(
              Locale.ROOT,
              "Passed %d of %d rollouts: a pass rate of %.2f (95%% interval %.2f to %.2f).",
              estimate.passes(),
              estimate.rollouts(),
              estimate.passRate(),
              estimate.passLow(),
              estimate.passHigh()));
      if (estimate.truncated() > 0) {
        text.append(" %d met the token limit.".formatted(estimate.truncated()));
      }
      if (estimate.undecided() > 0) {
        text.append(" %d more had no verdict.".formatted(estimate.undecided()));
      }
    }
    if (estimate.strongPolicy() != null) {
      text.append(
          " The stronger model passed %d of %d."
              .formatted(estimate.strongPasses(), estimate.strongRollouts()));
    }
    if (Boolean.TRUE.equals(estimate.likelyWrong())) {
      text.append(
          " It kept answering %s, so the reference is likely wrong."
              .formatted(quote(String.valueOf(estimate.strongAnswer()))));
    }
    return text.toString();
  }

  static String of(StepSequence.TrainingStage stage, ProblemRewards rewards) {
    String start = stage.external() ? "Exported for training elsewhere. " : "";
    if (rewards.draws() == 0) {
      return stage.external()
          ? start + "No rewards have been imported for it."
          : "Among the stage's problems, but its reward history has no draw of it.";
    }
    return start
        + (rewards.draws() == 1
            ? String.format(Locale.ROOT, "Trained on once, with a reward of %.2f.", rewards.last())
            : String.format(
                Locale.ROOT,
                "Trained on %,d times, with a mean reward of %.2f: %.2f the first time and %.2f the last.",
                rewards.draws(),
                rewards.mean(),
                rewards.first(),
                rewards.last()));
  }

  /** Describes the row's outcome in words that follow "It was". */
  static String outcomeText(RowHistory history) {
    RowHistory.Outcome outcome = history.outcome();
    String where = String.join(", ", history.where(outcome));
    return switch (outcome) {
      case TRAINED -> "trained on in " + where;
      case EXPORTED -> "exported by " + where;
      case SELECTED -> "selected for " + where;
      case HELD_OUT -> "held out for evaluation";
      case DROPPED -> "dropped by " + where;
      case KEPT ->
          history.rows.keySet().stream().anyMatch(step -> step.name().startsWith("stages/"))
              ? "kept, but is in no stage's problems"
              : "kept";
    };
  }

  /** Users' text, shortened and on one line. */
  static String quote(String text) {
    return '"' + StringUtils.abbreviate(StringUtils.normalizeSpace(text), LONGEST_QUOTE) + '"';
  }

  private static String percent(JsonNode share) {
    return number(100 * share.asDouble()) + "%";
  }

  private static String number(double value) {
    return BigDecimal.valueOf(value).round(new MathContext(4)).stripTrailingZeros().toPlainString();
  }
}
