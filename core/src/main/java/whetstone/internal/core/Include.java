package whetstone.internal.core;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a component that is a record of more {@link Key}s of the same block. A nullable one is null
 * when none of them is set.
 */
@Retention(RetentionPolicy.RUNTIME)
@Target(ElementType.RECORD_COMPONENT)
public @interface Include {
  /** Its name in a step's key. */
  String value();

  /** Other defaults for its keys, in HOCON. */
  String defaults() default "";

  /** Its keys that this block does not take. */
  String[] without() default {};

  Key.Stored stored() default Key.Stored.IF_CHANGED;
}
