package whetstone.internal.verify.constraints;

import static whetstone.internal.verify.constraints.Checks.counted;

import java.util.function.Predicate;

/**
 * The same 25 kinds as Tülu 3 (arXiv 2411.15124) names them in {@code func_name}. Its prompts ask
 * for exact counts where IFEval's give bounds, and for another divider of paragraphs.
 */
final class TuluKinds {
  private TuluKinds() {}

  static Predicate<String> check(String kind, Arguments given) {
    return switch (kind) {
      case "verify_keywords" -> Checks.includes(given.texts("keyword_list"));
      case "verify_keyword_frequency" ->
          counted(Prose.asWord(given.text("word")), given.count("N", 0));
      case "validate_forbidden_words" -> Checks.avoids(given.texts("forbidden_words"));
      case "verify_letter_frequency" ->
          counted(Prose.verbatim(given.character("letter")), given.count("N", 0));
      case "validate_response_language" -> Languages.writtenIn(given.text("language"));
      case "verify_sentence_constraint" ->
          counted(Prose::sentences, given.bound("quantifier", "N", 1));
      case "verify_paragraph_count" ->
          counted(text -> Markup.parts(text, "* * *").size(), given.count("N", 1));
      case "validate_word_constraint" ->
          counted(Prose::spacedWords, given.bound("quantifier", "N"));
      case "validate_paragraphs" ->
          Checks.paragraphStarts(
              given.count("N", 1), given.count("i", 1), given.text("first_word"));
      case "validate_placeholders" -> counted(Markup::placeholders, given.atLeast("N"));
      case "verify_postscript" -> Checks.postscript(given.text("postscript_marker"));
      case "verify_bullet_points" -> counted(Markup::bullets, given.count("N", 0));
      case "validate_choice" -> Checks.choosesOne(given.texts("options"));
      case "validate_highlighted_sections" -> counted(Markup::highlights, given.atLeast("N"));
      case "validate_sections" ->
          counted(Markup.sections(given.text("section_splitter")), given.count("N", 1));
      case "validate_json_format" -> Markup::isJson;
      case "validate_title" -> Markup::hasTitle;
      case "validate_two_responses" -> Checks::twoResponses;
      case "validate_repeat_prompt" -> Checks.repeats(given.text("original_prompt"));
      case "validate_end" -> Checks.endsWith(given.text("end_phrase"));
      case "validate_quotation" -> Checks::quoted;
      case "validate_frequency_capital_words" ->
          counted(Prose::capitalWords, given.bound("quantifier", "N"));
      case "validate_uppercase" -> Checks::upperCaseEnglish;
      case "validate_lowercase" -> Checks::lowerCaseEnglish;
      case "validate_no_commas" -> Checks::noCommas;
      default -> throw new IllegalArgumentException(kind);
    };
  }
}
