package whetstone.internal.jobs.spark.runtime;

import java.nio.file.Path;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.core.config.Configurator;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilder;
import org.apache.logging.log4j.core.config.builder.api.ConfigurationBuilderFactory;
import org.apache.logging.log4j.core.config.builder.impl.BuiltConfiguration;
import org.apache.spark.util.Utils$;

/** Keeps the logging of Spark and the other libraries off the terminal. */
public final class Logging {
  private Logging() {}

  public static void silence() {
    ConfigurationBuilder<BuiltConfiguration> builder =
        ConfigurationBuilderFactory.newConfigurationBuilder();
    builder.add(builder.newAppender("log", "Null"));
    apply(builder, Level.OFF);
  }

  static void appendTo(Path file) {
    // Under spark-submit, Spark's first log line would replace our configuration with its own.
    // This call is internal to Spark, which has no public way to set up its logging silently.
    Utils$.MODULE$.initializeLogIfNecessary(false, true);
    ConfigurationBuilder<BuiltConfiguration> builder =
        ConfigurationBuilderFactory.newConfigurationBuilder();
    builder.add(
        builder
            .newAppender("log", "File")
            .addAttribute("fileName", file.toString())
            .add(
                builder
                    .newLayout("PatternLayout")
                    .addAttribute("pattern", "%d %p %c{1}: %m%n%ex")));
    apply(builder, Level.INFO);
  }

  /**
   * Spark replaces a configuration whose root has no appender with its own, so there always is one.
   */
  private static void apply(ConfigurationBuilder<BuiltConfiguration> builder, Level level) {
    // On a full disk, Log4j would print a stack trace for each line that it cannot write.
    builder.setStatusLevel(Level.OFF);
    Configurator.reconfigure(
        builder.add(builder.newRootLogger(level).add(builder.newAppenderRef("log"))).build());
  }
}
