package whetstone.internal.jobs.spark.runtime;

import java.util.HashMap;
import java.util.Map;
import org.apache.spark.SparkEnv;
import scala.Tuple2;
import whetstone.internal.storage.fs.HadoopSettings;

/** Brings {@code spark.hadoop.*} to the file systems of an executor, which has it only in Spark. */
public final class ExecutorSettings implements HadoopSettings.Source {
  @Override
  public Map<String, String> sparkSettings() {
    Map<String, String> settings = new HashMap<>();
    SparkEnv spark = SparkEnv.get();
    if (spark != null && !spark.executorId().equals("driver")) {
      for (Tuple2<String, String> setting : spark.conf().getAll()) {
        settings.put(setting._1(), setting._2());
      }
    }
    return settings;
  }
}
