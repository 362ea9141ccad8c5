import whetstone.verify.Verdict;
import whetstone.verify.Verifier;

/** A plug-in that uses every method of the public API. */
public final class Suffix implements Verifier {
  @Override
  public String name() {
    return "suffix";
  }

  @Override
  public String instruction() {
    return "End with the answer.";
  }

  @Override
  public int version() {
    return 2;
  }

  @Override
  public Verdict verify(String answer, String response) {
    if (answer.isEmpty()) {
      return Verdict.undecided("bad_reference");
    }
    Verdict verdict = Verdict.of(response.endsWith(answer), response);
    return response.isEmpty() ? Verdict.noAnswer() : verdict.withReward(0.5);
  }
}
