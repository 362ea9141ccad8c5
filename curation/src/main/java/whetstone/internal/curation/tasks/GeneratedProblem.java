package whetstone.internal.curation.tasks;

/**
 * One generated problem, with the field names that {@code ingest} finds by itself.
 *
 * @param solution the response to imitate, which here is the bare answer
 * @param level from 1, the easiest, to 3
 */
public record GeneratedProblem(String question, String answer, String solution, int level) {
  GeneratedProblem(String question, Object answer, int level) {
    this(question, answer.toString(), answer.toString(), level);
  }
}
