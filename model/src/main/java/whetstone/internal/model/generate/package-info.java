/**
 * Generation with continuous batching. A {@link BatchScheduler} chooses each step's tokens, a
 * {@link KvBlockAllocator} gives them pages of the cache, and a {@link ModelRunner} feeds them to
 * the device.
 */
package whetstone.internal.model.generate;
