package whetstone.internal.storage.dataset;

import java.io.Serializable;
import org.jspecify.annotations.Nullable;

/**
 * The verdict on a {@link StoredRollout} as an answer to the problem {@code id}, from one version
 * of a verifier with its options.
 */
public record StoredVerdict(
    String id,
    String prompt,
    int number,
    String response,
    String verifier,
    int version,
    String options,
    @Nullable Boolean correct,
    double reward,
    @Nullable String extracted,
    String status)
    implements Serializable {}
