"""The first paper's own source: CPMC proposals, O2P features and support vector regression."""
