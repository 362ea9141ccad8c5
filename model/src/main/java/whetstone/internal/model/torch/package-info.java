/**
 * The bridge to libtorch. Models are written in TorchScript, so that Java reaches libtorch's
 * kernels and autograd without Python. A {@link Script} calls their methods, and tensors stay on
 * the device as {@link ScriptValue}s until Java reads them.
 */
package whetstone.internal.model.torch;
