"""The networks, the version folder and its export to TorchScript."""
