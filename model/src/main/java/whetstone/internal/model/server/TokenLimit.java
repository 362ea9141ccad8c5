package whetstone.internal.model.server;

import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Finds the largest {@code max_tokens} that fits in a server's context beside one prompt.
 *
 * <p>A server's error gives the context's length, and often the prompt's. If not, a request for one
 * token measures the prompt. The last resort is to send no limit, with which a server takes one
 * from the model's generation_config.json if that has one.
 */
final class TokenLimit {
  /** How vLLM, SGLang, llama.cpp and OpenAI say that the prompt and max_tokens do not fit. */
  private static final Pattern OVERFLOW =
      Pattern.compile(
          "(?i)context (length|size|window)|maximum (model|allowed) length|tokens'? is too large"
              + "|greater than max_(model_len|total_tokens)");

  /** A bound on max_tokens alone, which a server checks before it looks at the prompt. */
  private static final Pattern MAX_OUTPUT =
      Pattern.compile("(?:greater than (?:max_\\w++=)++|supports at most )(\\d{1,9})");

  private static final Pattern CONTEXT =
      Pattern.compile("(?:context|model) (?:length|size) (?:is only |is |of |\\()(\\d{1,9})");

  /** Not vLLM's "at least N", which is only where it stopped counting. */
  private static final Pattern PROMPT =
      Pattern.compile(
          "(?:request has |prompt contains |tokens \\(|tokens: )(\\d{1,9})"
              + " (?:input tokens|in the messages|tokens from the input)");

  /** Ends the search on a server whose figures do not add up. */
  private static final int MAX_OVERFLOWS = 5;

  private static final int NONE = 0;

  private int limit;
  private int context;
  private int overflows;
  private boolean measuring;

  TokenLimit(int wanted) {
    limit = wanted;
  }

  static boolean isOverflow(String error) {
    return OVERFLOW.matcher(error).find();
  }

  /** Returns the next request's max_tokens, or nothing if that must be left out. */
  OptionalInt next() {
    return limit == NONE ? OptionalInt.empty() : OptionalInt.of(measuring ? 1 : limit);
  }

  /** Lowers the limit after an overflow. Returns false if the prompt alone fills the context. */
  boolean lower(String error) {
    if (limit == NONE) {
      return false;
    }
    int maxOutput = number(MAX_OUTPUT, error);
    int prompt = number(PROMPT, error);
    context = number(CONTEXT, error);
    if (measuring || ++overflows > MAX_OVERFLOWS) {
      limit = NONE;
    } else if (maxOutput > 0 && maxOutput < limit) {
      limit = maxOutput;
    } else if (context > 0 && prompt == 0) {
      measuring = true;
      return true;
    } else {
      fit(prompt);
    }
    measuring = false;
    return true;
  }

  /** Returns whether the reply with this count only measured the prompt, and so is no rollout. */
  boolean measured(int promptTokens) {
    if (!measuring) {
      return false;
    }
    measuring = false;
    fit(promptTokens);
    return true;
  }

  /** The limit falls by at least one, since SGLang keeps a token of the context free. */
  private void fit(int prompt) {
    limit = prompt == 0 ? NONE : Math.max(NONE, Math.min(limit - 1, context - prompt));
  }

  private static int number(Pattern pattern, String error) {
    Matcher found = pattern.matcher(error);
    return found.find() ? Integer.parseInt(found.group(1)) : 0;
  }
}
