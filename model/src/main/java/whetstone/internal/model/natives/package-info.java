/**
 * Finds, installs and checks libtorch and CUDA before DJL loads either, since a wrong library
 * crashes the JVM. {@link Libtorch} makes the choice, and {@link CudaInstall} builds a CUDA
 * libtorch from PyTorch's wheels.
 */
package whetstone.internal.model.natives;
