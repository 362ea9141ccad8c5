package whetstone.internal.core;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Makes a record's component a key of a recipe. This one annotation gives the key's parser and
 * default, its command-line flag, its line in the docs' index, and its part in a step's key.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface Key {
  String name();

  /**
   * The default, as a recipe would spell it. One outside the range stands for "not set". With none,
   * the key is required, unless its component is nullable, a boolean, a list or a map.
   */
  String fallback() default "";

  double min() default 0;

  double max() default Integer.MAX_VALUE;

  /** Whether 0 is refused too. */
  boolean positive() default false;

  /** What {@code --help} calls the value, where N or TEXT would say too little. */
  String label() default "";

  /** Another key without which this one has no effect, and is refused. */
  String needs() default "";

  Stored stored() default Stored.IF_CHANGED;

  /** Its name in a step's key, where that is not {@link #name} with underscores. */
  String storedAs() default "";

  /** When a value is part of a step's key. Changing this for a released key redoes users' steps. */
  enum Stored {
    ALWAYS,
    /** Only where it is not the default, so that adding the key outdates no finished step. */
    IF_CHANGED,
    /** For a value that changes no result. */
    NEVER
  }
}
