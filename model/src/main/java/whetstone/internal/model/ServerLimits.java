package whetstone.internal.model;

import java.io.Serializable;
import java.time.Duration;
import whetstone.internal.core.Help;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;

/**
 * The concurrency, time limit and retries of one process's requests to a model server.
 *
 * @param backoff the pause before the first retry, which doubles for each later one
 */
public record ServerLimits(
    @Help("Requests in flight from each process.")
        @Key(name = "server-concurrency", fallback = "64", min = 1, max = 4096)
        int concurrency,
    @Help("The longest wait for one reply.")
        @Key(name = "server-timeout", fallback = "1800", min = 1, label = "SECONDS")
        Duration timeout,
    @Help("How often a failed request is repeated.") @Key(name = "server-retries", fallback = "10")
        int retries,
    Duration backoff)
    implements Serializable {
  public static final ServerLimits DEFAULT =
      Settings.NONE.bind(ServerLimits.class, Duration.ofMillis(500));
}
