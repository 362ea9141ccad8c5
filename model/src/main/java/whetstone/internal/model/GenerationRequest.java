package whetstone.internal.model;

import java.util.List;
import java.util.Map;

/** Asks for one rollout of a chat for each seed. Each message is a map of role and content. */
public record GenerationRequest(List<Map<String, String>> messages, List<Long> seeds) {}
