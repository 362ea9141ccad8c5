package whetstone.internal.verify.tasks;

/**
 * One generated problem, with the field names that {@code ingest} finds by itself.
 *
 * @param solution the response to imitate, which here is the bare answer
 * @param level from 1, the easiest, to 3
 */
public record Generated(String question, String answer, String solution, int level) {
  Generated(String question, Object answer, int level) {
    this(question, answer.toString(), answer.toString(), level);
  }
}
