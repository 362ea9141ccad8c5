package whetstone.internal.verify.constraints;

import static whetstone.internal.verify.constraints.InstructionChecks.counted;

import java.util.function.Predicate;

/**
 * Maps each of the 25 {@code func_name}s of Tülu 3 (arXiv 2411.15124) to a check. They are IFEval's
 * instructions, but with exact counts for its bounds, and another paragraph divider.
 */
final class TuluInstructions {
  private TuluInstructions() {}

  static Predicate<String> check(String kind, InstructionArguments given) {
    return switch (kind) {
      case "verify_keywords" -> InstructionChecks.includes(given.texts("keyword_list"));
      case "verify_keyword_frequency" ->
          counted(TextCounts.asWord(given.text("word")), given.count("N", 0));
      case "validate_forbidden_words" -> InstructionChecks.avoids(given.texts("forbidden_words"));
      case "verify_letter_frequency" ->
          counted(TextCounts.verbatim(given.character("letter")), given.count("N", 0));
      case "validate_response_language" -> LanguageIdentifier.writtenIn(given.text("language"));
      case "verify_sentence_constraint" ->
          counted(TextCounts::sentences, given.bound("quantifier", "N", 1));
      case "verify_paragraph_count" ->
          counted(text -> MarkdownStructure.parts(text, "* * *").size(), given.count("N", 1));
      case "validate_word_constraint" ->
          counted(TextCounts::spacedWords, given.bound("quantifier", "N"));
      case "validate_paragraphs" ->
          InstructionChecks.paragraphStarts(
              given.count("N", 1), given.count("i", 1), given.text("first_word"));
      case "validate_placeholders" -> counted(MarkdownStructure::placeholders, given.atLeast("N"));
      case "verify_postscript" -> InstructionChecks.postscript(given.text("postscript_marker"));
      case "verify_bullet_points" -> counted(MarkdownStructure::bullets, given.count("N", 0));
      case "validate_choice" -> InstructionChecks.choosesOne(given.texts("options"));
      case "validate_highlighted_sections" ->
          counted(MarkdownStructure::highlights, given.atLeast("N"));
      case "validate_sections" ->
          counted(MarkdownStructure.sections(given.text("section_splitter")), given.count("N", 1));
      case "validate_json_format" -> MarkdownStructure::isJson;
      case "validate_title" -> MarkdownStructure::hasTitle;
      case "validate_two_responses" -> InstructionChecks::twoResponses;
      case "validate_repeat_prompt" -> InstructionChecks.repeats(given.text("original_prompt"));
      case "validate_end" -> InstructionChecks.endsWith(given.text("end_phrase"));
      case "validate_quotation" -> InstructionChecks::quoted;
      case "validate_frequency_capital_words" ->
          counted(TextCounts::capitalWords, given.bound("quantifier", "N"));
      case "validate_uppercase" -> InstructionChecks::upperCaseEnglish;
      case "validate_lowercase" -> InstructionChecks::lowerCaseEnglish;
      case "validate_no_commas" -> InstructionChecks::noCommas;
      default -> throw new IllegalArgumentException(kind);
    };
  }
}
