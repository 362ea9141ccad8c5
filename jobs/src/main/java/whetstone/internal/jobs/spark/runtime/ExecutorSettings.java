package whetstone.internal.jobs.spark.runtime;

import java.util.Arrays;
import java.util.Map;
import java.util.stream.Collectors;
import scala.Tuple2;
import whetstone.internal.storage.fs.HadoopSettings;

/** Gives an executor's file systems the {@code spark.hadoop.*} settings of its application. */
public final class ExecutorSettings implements HadoopSettings.Source {
  @Override
  public Map<String, String> sparkSettings() {
    return DriverRpcPlugin.executorConf().stream()
        .flatMap(conf -> Arrays.stream(conf.getAll()))
        .collect(Collectors.toMap(Tuple2::_1, Tuple2::_2));
  }
}
