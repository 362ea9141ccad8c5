package whetstone.internal.model;

import java.io.Serializable;
import java.time.Duration;
import whetstone.internal.core.Key;
import whetstone.internal.core.Settings;

/**
 * The concurrency, time limit and retries of one process's requests to a model server.
 *
 * @param backoff the pause before the first retry, which doubles for each later one
 */
public record ServerLimits(
    @Key(
            name = "server-concurrency",
            help = "Requests in flight from each process.",
            fallback = "64",
            min = 1,
            max = 4096)
        int concurrency,
    @Key(
            name = "server-timeout",
            help = "The longest wait for one reply.",
            fallback = "1800",
            min = 1,
            label = "SECONDS")
        Duration timeout,
    @Key(name = "server-retries", help = "How often a failed request is repeated.", fallback = "10")
        int retries,
    Duration backoff)
    implements Serializable {
  public static final ServerLimits DEFAULT =
      Settings.NONE.bind(ServerLimits.class, Duration.ofMillis(500));
}
