"""General learning methods, with scikit-learn's interface."""
