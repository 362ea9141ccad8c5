package whetstone.internal.curation.source;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/** A rule for dropping a row. Its name is used in keep and drop, and as the drop reason. */
public enum QualityRule {
  NO_ANSWER(true),
  UNREADABLE_ANSWER(true),
  NEEDS_PICTURE(true),
  PROOF(true),
  SEVERAL_QUESTIONS(true),
  TOO_LONG(true),
  GUESSABLE(false),
  FAILED_AUDIT(false);

  final boolean onByDefault;

  QualityRule(boolean onByDefault) {
    this.onByDefault = onByDefault;
  }

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
