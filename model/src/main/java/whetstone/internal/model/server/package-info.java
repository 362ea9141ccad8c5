/** The client for OpenAI-compatible servers, as a {@link whetstone.internal.model.Policy}. */
package whetstone.internal.model.server;
