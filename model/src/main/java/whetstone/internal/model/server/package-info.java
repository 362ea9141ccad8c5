/**
 * The client for OpenAI-compatible servers, as a {@link whetstone.internal.model.Policy}. {@code
 * ServerPolicy} bounds the requests in flight, {@code ChatCompletions} makes one request for each
 * rollout, and {@code EndpointPool} picks a server for it and retries. A request that fails for
 * good fails the job: it is never scored as a wrong answer.
 */
package whetstone.internal.model.server;
