package whetstone.internal.core;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a component that the caller of {@link Settings#bind} gives, such as a seed, and that is
 * part of a step's key. A component with no annotation is given too, but is left out of the key.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface Given {
  /** Its name in a step's key. */
  String value();
}
