"""The class head, the overlap regressor, the noise model, and the file that holds them."""
