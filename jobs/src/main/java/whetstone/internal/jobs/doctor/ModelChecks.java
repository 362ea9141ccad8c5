package whetstone.internal.jobs.doctor;

import static whetstone.internal.jobs.doctor.Finding.Status.BROKEN;
import static whetstone.internal.jobs.doctor.Finding.Status.LIMITED;
import static whetstone.internal.jobs.doctor.Finding.Status.OK;

import java.util.List;
import java.util.Locale;
import whetstone.internal.core.Json;
import whetstone.internal.model.Hardware;
import whetstone.internal.model.natives.Libtorch;
import whetstone.internal.model.natives.NvidiaGpus;
import whetstone.internal.model.torch.Torch;
import whetstone.internal.model.train.DeviceCheck;

/** Checks that libtorch loads, and that a small model runs on each device. */
final class ModelChecks {
  private ModelChecks() {}

  static void run(Doctor doctor) {
    boolean loaded = doctor.check("libtorch", ModelChecks::libtorch);
    doctor.check("gpus", () -> gpus(loaded));
    if (loaded) {
      doctor.check("cpu", () -> device(Hardware.CPU));
      for (int gpu = 0; gpu < Libtorch.gpus(); gpu++) {
        Hardware hardware = new Hardware(gpu, Hardware.Precision.AUTO, 0);
        doctor.check("gpu " + gpu, () -> device(hardware));
      }
    }
  }

  private static Finding device(Hardware hardware) {
    DeviceCheck.Result result = DeviceCheck.run(hardware);
    String detail =
        String.format(
            Locale.ROOT,
            "A small model in %s generates %,.0f and trains on %,.0f tokens a second. Against float32 on the CPU, logits are off by %.1e and gradients by %.1e.%s",
            result.precision(),
            result.generatedTokensPerSecond(),
            result.trainedTokensPerSecond(),
            result.logitError(),
            result.gradientError(),
            result.agrees()
                ? ""
                : " That is too much. Set precision to float32, or use another device.");
    return new Finding(
        result.agrees() ? OK : BROKEN,
        detail,
        Json.object()
            .put("precision", result.precision())
            .put("logit_error", result.logitError())
            .put("gradient_error", result.gradientError())
            .put("generated_tokens_per_second", result.generatedTokensPerSecond())
            .put("trained_tokens_per_second", result.trainedTokensPerSecond()));
  }

  private static Finding libtorch() {
    Libtorch.checkSupplied();
    Torch.load();
    return Libtorch.folder()
        .map(
            folder ->
                Finding.of(
                    OK,
                    "Loaded from %s, %s CUDA.",
                    folder,
                    Libtorch.hasCuda() ? "with" : "without"))
        .orElseGet(() -> Finding.of(OK, "The jar's %s, for the CPU.", Libtorch.neededVersion()));
  }

  private static Finding gpus(boolean loaded) {
    int usable = loaded ? Libtorch.gpus() : 0;
    if (usable == 0 && !NvidiaGpus.present()) {
      return Finding.of(OK, "This machine has no NVIDIA GPU, so models run on the CPU.")
          .with("usable", 0);
    }
    List<String> listed = NvidiaGpus.listed();
    String names = listed.isEmpty() ? "" : " nvidia-smi lists: " + String.join("; ", listed) + ".";
    Finding finding =
        usable > 0
            ? Finding.of(OK, "%d can be used.%s", usable, names)
            : Finding.of(
                LIMITED,
                "This machine has an NVIDIA GPU that models cannot use. %s%s",
                loaded ? Libtorch.whyNoGpu() : "Mend libtorch first.",
                names);
    return finding.with("usable", usable);
  }
}
