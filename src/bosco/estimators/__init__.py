"""scikit-learn's protocol: parameters, validation, threads and the bootstrap."""
