/**
 * Everything that touches DJL.
 *
 * <p>The decoder is one TorchScript file, {@code decoder.torchscript}, so that Java reaches
 * libtorch's fused kernels and autograd without Python. {@link Decoder} holds the weights, {@link
 * Decoding} the state of one batch being sampled, and {@link Learner} the optimiser's. Generation
 * and training run the same forward pass.
 */
package whetstone.internal.model;
