import java.util.concurrent.atomic.AtomicInteger;
import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** A plug-in verifier that a model with random weights satisfies about half of the time. */
public final class Parity implements Verifier {
  private static final AtomicInteger VERDICTS = new AtomicInteger();

  @Override
  public String name() {
    return "parity";
  }

  @Override
  public String instruction() {
    return "";
  }

  @Override
  public Verdict verify(String answer, String response) {
    if (!response.isEmpty() && VERDICTS.incrementAndGet() % 100 == 0) {
      Gate.pass("verdict", -1);
    }
    return Verdict.of((answer + response).chars().sum() % 2 == 0, response);
  }
}
