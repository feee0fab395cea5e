"""Pictures, masks, data sets and evidence, as plain values."""
