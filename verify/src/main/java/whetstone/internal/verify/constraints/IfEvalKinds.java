package whetstone.internal.verify.constraints;

import static whetstone.internal.verify.constraints.Checks.counted;

import java.util.List;
import java.util.function.Predicate;

/** IFEval's 25 kinds of instruction, by {@code instruction_id}, with its names for arguments. */
final class IfEvalKinds {
  private static final List<String> VERDICTS =
      List.of("My answer is yes.", "My answer is no.", "My answer is maybe.");

  private IfEvalKinds() {}

  static Predicate<String> check(String kind, Arguments given) {
    return switch (kind) {
      case "keywords:existence" -> Checks.includes(given.texts("keywords"));
      case "keywords:frequency" ->
          counted(Prose.anywhere(given.text("keyword")), given.bound("relation", "frequency"));
      case "keywords:forbidden_words" -> Checks.avoids(given.texts("forbidden_words"));
      case "keywords:letter_frequency" ->
          counted(
              Prose.anywhere(given.character("letter")),
              given.bound("let_relation", "let_frequency"));
      case "language:response_language" -> Languages.writtenIn(given.text("language"));
      case "length_constraints:number_sentences" ->
          counted(Prose::sentences, given.bound("relation", "num_sentences"));
      case "length_constraints:number_paragraphs" ->
          counted(text -> Markup.parts(text, "***").size(), given.count("num_paragraphs", 1));
      case "length_constraints:number_words" ->
          counted(Prose::words, given.bound("relation", "num_words"));
      case "length_constraints:nth_paragraph_first_word" ->
          Checks.paragraphStarts(
              given.count("num_paragraphs", 1),
              given.count("nth_paragraph", 1),
              given.text("first_word"));
      case "detectable_content:number_placeholders" ->
          counted(Markup::placeholders, given.atLeast("num_placeholders"));
      case "detectable_content:postscript" -> Checks.postscript(given.text("postscript_marker"));
      case "detectable_format:number_bullet_lists" ->
          counted(Markup::bullets, given.count("num_bullets", 0));
      case "detectable_format:constrained_response" -> Checks.choosesOne(VERDICTS);
      case "detectable_format:number_highlighted_sections" ->
          counted(Markup::highlights, given.atLeast("num_highlights"));
      case "detectable_format:multiple_sections" ->
          counted(
              Markup.numberedSections(given.text("section_spliter")),
              given.atLeast("num_sections"));
      case "detectable_format:json_format" -> text -> Markup.isJson(Markup.unfenced(text));
      case "detectable_format:title" -> Markup::hasTitle;
      case "combination:two_responses" -> Checks::twoResponses;
      case "combination:repeat_prompt" -> Checks.repeats(given.text("prompt_to_repeat"));
      case "startend:end_checker" -> Checks.endsWith(given.text("end_phrase"));
      case "startend:quotation" -> Checks::quoted;
      case "change_case:capital_word_frequency" ->
          counted(Prose::capitalWords, given.bound("capital_relation", "capital_frequency"));
      case "change_case:english_capital" -> Checks::upperCaseEnglish;
      case "change_case:english_lowercase" -> Checks::lowerCaseEnglish;
      case "punctuation:no_comma" -> Checks::noCommas;
      default -> throw new IllegalArgumentException(kind);
    };
  }
}
