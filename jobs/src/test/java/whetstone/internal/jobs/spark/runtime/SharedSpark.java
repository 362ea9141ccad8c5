package whetstone.internal.jobs.spark.runtime;

import org.apache.spark.api.java.JavaSparkContext;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/**
 * Starts Spark once for all the commands of a test class. A class that changes Spark's settings
 * cannot use it.
 */
public final class SharedSpark implements BeforeAllCallback, AfterAllCallback {
  private JavaSparkContext spark;

  @Override
  public void beforeAll(ExtensionContext context) {
    Logging.silence();
    spark = new JavaSparkContext(SparkSettings.load());
  }

  @Override
  public void afterAll(ExtensionContext context) {
    spark.close();
  }
}
