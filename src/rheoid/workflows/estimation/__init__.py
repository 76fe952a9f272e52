"""Train an estimator for a protocol once, and apply it to many samples."""
