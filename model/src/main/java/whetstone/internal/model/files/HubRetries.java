package whetstone.internal.model.files;

import com.google.common.primitives.Longs;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.ConnectException;
import java.net.UnknownHostException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import whetstone.internal.model.ModelException;

/** Repeats a request, with ever longer waits, while it fails in a way that may pass. */
final class HubRetries {
  static final int ATTEMPTS = 6;

  /** Someone with no network, or with a mistyped folder, should hear of it in seconds. */
  static final int ATTEMPTS_AT_FIRST_CONTACT = 3;

  /** The hub counts requests in windows of five minutes. */
  static final int LONGEST_WAIT_SECONDS = 301;

  private final HubSettings settings;
  private final Consumer<String> notes;
  private final Pause pause;
  private boolean contacted;

  HubRetries(HubSettings settings, Consumer<String> notes, Pause pause) {
    this.settings = settings;
    this.notes = notes;
    this.pause = pause;
  }

  interface Pause {
    void sleep(Duration time) throws InterruptedException;
  }

  interface Attempt<T> {
    T run() throws IOException;
  }

  /** The server is busy or down, and may say for how long. */
  static final class Busy extends IOException {
    private static final long serialVersionUID = 1;
    private static final Pattern USED_UP =
        Pattern.compile(";\\s*r\\s*=\\s*0\\s*;\\s*t\\s*=\\s*(\\d{1,18})");

    private final long seconds;

    Busy(int status, String retryAfter, String rateLimit) {
      super(status == 429 ? "HTTP 429, a rate limit" : "HTTP " + status);
      Matcher reset = USED_UP.matcher(rateLimit);
      long window = status == 429 && reset.find() ? Long.parseLong(reset.group(1)) + 1 : 0;
      seconds = Math.max(window, seconds(retryAfter));
    }

    private static long seconds(String retryAfter) {
      Long count = Longs.tryParse(retryAfter);
      if (count != null) {
        return count;
      }
      try {
        ZonedDateTime date = ZonedDateTime.parse(retryAfter, DateTimeFormatter.RFC_1123_DATE_TIME);
        return Duration.between(Instant.now(), date.toInstant()).toSeconds() + 1;
      } catch (DateTimeParseException unsaid) {
        return 0;
      }
    }
  }

  /**
   * The result of the first attempt that succeeds.
   *
   * @param progress the count starts over whenever this reaches a new height, so that a large file
   *     outlasts many breaks
   */
  <T> T run(String wanted, LongSupplier progress, Attempt<T> attempt) throws IOException {
    long furthest = progress.getAsLong();
    int failures = 0;
    while (true) {
      try {
        T result = attempt.run();
        contacted = true;
        return result;
      } catch (IOException e) {
        failures = progress.getAsLong() > furthest ? 1 : failures + 1;
        furthest = Math.max(furthest, progress.getAsLong());
        contacted |= !(e instanceof UnknownHostException || e instanceof ConnectException);
        String why = e instanceof UnknownHostException ? "no such host" : e.getMessage();
        if (failures >= (contacted ? ATTEMPTS : ATTEMPTS_AT_FIRST_CONTACT)) {
          throw new ModelException(
              "%s is not on this disk, and cannot be had from %s (%s). Check the name, the network and HF_ENDPOINT; a download goes on where it stopped."
                  .formatted(wanted, settings.endpoint(), why),
              e);
        }
        long asked = e instanceof Busy busy ? Math.min(busy.seconds, LONGEST_WAIT_SECONDS) : 0;
        long seconds = Math.max(asked, 1L << (failures - 1));
        notes.accept("%s: %s. Trying again in %d s.".formatted(wanted, why, seconds));
        sleep(wanted, seconds);
      }
    }
  }

  private void sleep(String wanted, long seconds) throws InterruptedIOException {
    try {
      pause.sleep(Duration.ofSeconds(seconds));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new InterruptedIOException("Interrupted while downloading " + wanted);
    }
  }
}
