package whetstone.internal.curation.source;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import whetstone.internal.curation.Choices;
import whetstone.internal.curation.Message;
import whetstone.internal.curation.Settings;

/**
 * The quality rules that a source has switched on. Those that need a verifier are applied later.
 */
public record Quality(Set<Rule> rules, int maxPromptChars) implements Serializable {
  private static final int USUAL_MAX_PROMPT_CHARS = 32_000;
  private static final Set<String> COIN_TOSSES =
      Set.of("yes", "no", "true", "false", "unknown", "是", "否", "对", "错");
  private static final Pattern LETTER = Pattern.compile("(?:\\\\text(?:bf)?\\{)?\\(?[A-E]\\)?}?");

  /** A rule, and what broke it. */
  record Fault(Rule rule, String found) {}

  /** Reads {@code keep}, {@code drop} and {@code max-prompt-chars}. */
  static Quality of(Settings settings) {
    Set<Rule> rules =
        new TreeSet<>(Arrays.stream(Rule.values()).filter(rule -> rule.usual).toList());
    List<Rule> kept = named(settings, "keep");
    List<Rule> dropped = named(settings, "drop");
    if (!Collections.disjoint(kept, dropped)) {
      throw settings.wrong("keep", "names a rule that drop names too.");
    }
    rules.addAll(dropped);
    kept.forEach(rules::remove);
    return new Quality(rules, settings.count("max-prompt-chars", 1, USUAL_MAX_PROMPT_CHARS));
  }

  private static List<Rule> named(Settings settings, String key) {
    List<String> names = Arrays.stream(Rule.values()).map(Rule::toString).toList();
    List<Rule> rules = new ArrayList<>();
    for (String typed : settings.texts(key)) {
      String name = typed.strip().toLowerCase(Locale.ROOT).replace('-', '_');
      if (!names.contains(name)) {
        throw settings.wrong(
            key, "cannot be %s. %s".formatted(typed, Settings.suggestion(name, names)));
      }
      rules.add(Rule.valueOf(name.toUpperCase(Locale.ROOT)));
    }
    return rules;
  }

  /** The first rule that the problem breaks. */
  Optional<Fault> fault(Content content, JsonNode record) {
    List<Message> prompt = content.prompt();
    int length = prompt.stream().mapToInt(message -> message.content().length()).sum();
    // Earlier turns may be worked examples, which ask questions of their own.
    Wording wording = new Wording(prompt.get(prompt.size() - 1).content());
    boolean math = content.verifier().equals("math");
    boolean prose = math || content.verifier().equals("label");
    // A proof has no answer, so the more telling reason comes first.
    return check(Rule.TOO_LONG, () -> length > maxPromptChars ? length + " characters" : null)
        .or(() -> check(Rule.NEEDS_PICTURE, () -> prose ? picture(wording, record) : null))
        .or(
            () ->
                check(
                    Rule.PROOF,
                    () ->
                        content.answer().equalsIgnoreCase("proof")
                            ? content.answer()
                            : math ? wording.proof() : null))
        .or(() -> check(Rule.NO_ANSWER, () -> content.answer().isEmpty() ? "" : null))
        .or(() -> check(Rule.SEVERAL_QUESTIONS, () -> math ? wording.secondQuestion() : null))
        .or(
            () ->
                check(
                    Rule.GUESSABLE,
                    () -> guessable(content.answer(), wording) ? content.answer() : null));
  }

  private Optional<Fault> check(Rule rule, Supplier<@Nullable String> finding) {
    return Optional.ofNullable(rules.contains(rule) ? finding.get() : null)
        .map(found -> new Fault(rule, found));
  }

  private static @Nullable String picture(Wording wording, JsonNode record) {
    return Fields.isEmpty(Fields.first(record, "image", "images"))
        ? wording.picture()
        : "an image field";
  }

  private static boolean guessable(String answer, Wording wording) {
    return Choices.parse(answer).isPresent()
        || COIN_TOSSES.contains(
            answer.toLowerCase(Locale.ROOT).replaceAll("\\\\text|[{}.]", "").strip())
        || (LETTER.matcher(answer).matches() && wording.listsOptions());
  }
}
