package whetstone.internal.jobs.cli;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.LinkedHashMap;
import java.util.Map;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import whetstone.internal.curation.Json;
import whetstone.internal.curation.dataset.Dataset;
import whetstone.internal.curation.storage.Location;
import whetstone.internal.jobs.steps.Backend;
import whetstone.internal.jobs.steps.Evaluation;
import whetstone.internal.jobs.steps.Model;

@Command(name = "eval", description = "Measure a model's accuracy on a dataset.")
final class EvalCommand extends Flags {
  @Mixin RolloutFlags rollouts = new RolloutFlags();

  @Option(
      names = "--model",
      required = true,
      paramLabel = "MODEL",
      description = RolloutFlags.MODEL)
  String model = "";

  @Override
  public void run(Session session) {
    Evaluation evaluation = Evaluation.of(settings(), rollouts.verifiers.scoring(), rollouts.seed);
    Dataset problems = Dataset.open(Location.of(rollouts.dataset));
    ObjectNode figures =
        evaluation.run(
            session.cluster(null),
            "eval",
            problems,
            Model.open(model, Backend.of(settings()), session.console));
    Evaluation.warnings(figures).forEach(warning -> session.console.note("Warning: " + warning));
    if (json) {
      session.out.println(
          Json.object()
              .put("step", "eval")
              .put("read", problems.size())
              .put("kept", problems.size())
              .put("dropped", 0)
              .setAll(figures)
              .toString());
      return;
    }
    Map<String, JsonNode> lines = new LinkedHashMap<>(Map.of("all", figures));
    figures
        .path("domains")
        .properties()
        .forEach(domain -> lines.put("  " + domain.getKey(), domain.getValue()));
    session.out.print(Evaluation.table(lines));
  }
}
