package whetstone.internal.curation.source;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.collect.ImmutableMap;
import java.io.Serializable;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import whetstone.internal.core.ChatMessage;
import whetstone.internal.core.Checked;
import whetstone.internal.core.Choices;
import whetstone.internal.core.Fields;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;

/**
 * The quality rules that a source has switched on. Those that need a verifier are applied later.
 */
public record QualityFilter(
    @Key(
            name = "keep",
            help = "Rules to switch off, so that the rows that break them stay.",
            label = "RULE")
        List<QualityRule> keep,
    @Key(
            name = "drop",
            help = "Rules to switch on. Only guessable and failed_audit are off by default.",
            label = "RULE")
        List<QualityRule> drop,
    @Key(
            name = "max-prompt-chars",
            help = "A longer prompt is dropped as too_long.",
            fallback = "32000",
            min = 1)
        int maxPromptChars)
    implements Checked, Serializable {

  private static final Set<String> COIN_TOSSES =
      Set.of("yes", "no", "true", "false", "unknown", "是", "否", "对", "错");
  private static final Pattern LETTER = Pattern.compile("(?:\\\\text(?:bf)?\\{)?\\(?[A-E]\\)?}?");

  /** A rule, and what broke it. */
  record Fault(QualityRule rule, String found) {}

  @Override
  public void check(Settings settings) {
    if (!Collections.disjoint(keep, drop)) {
      throw settings.wrong("keep", "names a rule that drop names too.");
    }
  }

  public boolean applies(QualityRule rule) {
    return (rule.usual || drop.contains(rule)) && !keep.contains(rule);
  }

  /** For a step's key: the rules that apply, however they were switched. */
  @JsonValue
  Map<String, Object> stored() {
    return ImmutableMap.of(
        "rules",
        Stream.of(QualityRule.values()).filter(this::applies).toList(),
        "max_prompt_chars",
        maxPromptChars);
  }

  /** The first rule that the problem breaks. */
  Optional<Fault> fault(RecordContent content, JsonNode record) {
    List<ChatMessage> prompt = content.prompt();
    int length = prompt.stream().mapToInt(message -> message.content().length()).sum();
    // Earlier turns may be worked examples, which ask questions of their own.
    WordingChecks wording = new WordingChecks(prompt.get(prompt.size() - 1).content());
    boolean math = content.verifier().equals("math");
    boolean prose = math || content.verifier().equals("label");
    // A proof has no answer, so the more telling reason comes first.
    return check(
            QualityRule.TOO_LONG, () -> length > maxPromptChars ? length + " characters" : null)
        .or(() -> check(QualityRule.NEEDS_PICTURE, () -> prose ? picture(wording, record) : null))
        .or(
            () ->
                check(
                    QualityRule.PROOF,
                    () ->
                        content.answer().equalsIgnoreCase("proof")
                            ? content.answer()
                            : math ? wording.proof() : null))
        .or(() -> check(QualityRule.NO_ANSWER, () -> content.answer().isEmpty() ? "" : null))
        .or(
            () ->
                check(QualityRule.SEVERAL_QUESTIONS, () -> math ? wording.secondQuestion() : null))
        .or(
            () ->
                check(
                    QualityRule.GUESSABLE,
                    () -> guessable(content.answer(), wording) ? content.answer() : null));
  }

  private Optional<Fault> check(QualityRule rule, Supplier<@Nullable String> finding) {
    return Optional.ofNullable(applies(rule) ? finding.get() : null)
        .map(found -> new Fault(rule, found));
  }

  private static @Nullable String picture(WordingChecks wording, JsonNode record) {
    return Fields.isEmpty(Fields.first(record, "image", "images"))
        ? wording.picture()
        : "an image field";
  }

  private static boolean guessable(String answer, WordingChecks wording) {
    return Choices.parse(answer).isPresent()
        || COIN_TOSSES.contains(
            answer.toLowerCase(Locale.ROOT).replaceAll("\\\\text|[{}.]", "").strip())
        || (LETTER.matcher(answer).matches() && wording.listsOptions());
  }
}
