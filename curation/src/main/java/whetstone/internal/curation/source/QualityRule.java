package whetstone.internal.curation.source;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** A quality rule. Its name is both its switch and the reason of the rows that it drops. */
public enum QualityRule {
  NO_ANSWER(true),
  UNREADABLE_ANSWER(true),
  NEEDS_PICTURE(true),
  PROOF(true),
  SEVERAL_QUESTIONS(true),
  TOO_LONG(true),
  GUESSABLE(false),
  FAILED_AUDIT(false);

  final boolean usual;

  QualityRule(boolean usual) {
    this.usual = usual;
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
