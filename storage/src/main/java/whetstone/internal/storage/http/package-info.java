/**
 * The HTTP client that the hub and model servers share: OkHttp makes the requests, and Failsafe
 * repeats them. Throughout, an {@link java.io.IOException} is a failure that a later attempt may
 * not meet, and an unchecked exception is final.
 */
package whetstone.internal.storage.http;
