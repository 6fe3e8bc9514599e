"""Where a head will point: the forecaster interface, the baselines and the ONNX forecaster."""
