"""The viewport forecaster: its examples, network, loss and training run."""
